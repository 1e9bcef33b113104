package turboprop.admin.base.api;

import com.google.protobuf.Struct;
import java.time.Instant;

/** What a verified token says of its bearer. The subject is empty when there is no token. */
public record Identity(String subject, Permissions permissions, Instant expiry, Struct claims) {
  /** A caller without a token, where sign-in is on. */
  public static final Identity NOBODY =
      new Identity("", Permissions.NONE, Instant.MAX, Struct.getDefaultInstance());

  /** Every caller, where sign-in is off. */
  public static final Identity ANYBODY =
      new Identity("", Permissions.ALL, Instant.MAX, Struct.getDefaultInstance());

  public boolean isSignedIn() {
    return !subject.isEmpty();
  }
}
