package turboprop.sandbox.up;

import turboprop.runtime.config.Configuration;

/** What only the sandbox reads. */
record SandboxSettings(boolean allowOtherUsers) {
  static final String ALLOW_OTHER_USERS = "turboprop.sandbox.allowOtherUsers";

  static SandboxSettings read(Configuration configuration) {
    return new SandboxSettings(
        configuration.section("turboprop.sandbox").bool("allowOtherUsers", false));
  }
}
