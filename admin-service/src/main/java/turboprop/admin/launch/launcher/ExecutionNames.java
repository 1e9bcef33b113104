package turboprop.admin.launch.launcher;

import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.name.IdentifierRules;

final class ExecutionNames {
  private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9-]{0,62}");
  private static final int GENERATED_LENGTH = 20;

  private ExecutionNames() {}

  /** Checks an id that is to be looked up. */
  static WorkflowExecutionIdentifier complete(WorkflowExecutionIdentifier id) {
    IdentifierRules.require("project", id.getProject());
    IdentifierRules.require("domain", id.getDomain());
    IdentifierRules.require("name", id.getName());
    return id;
  }

  /** The id of a new execution, which gets a random name if it has none. */
  static WorkflowExecutionIdentifier fresh(String project, String domain, String name) {
    if (!name.isEmpty() && !NAME.matcher(name).matches()) {
      throw new InvalidRequest(
          "Cannot name an execution '%.100s': a name has up to 63 lower-case letters, digits and hyphens, and starts with a letter"
              .formatted(name));
    }
    return complete(
        WorkflowExecutionIdentifier.newBuilder()
            .setProject(project)
            .setDomain(domain)
            .setName(name.isEmpty() ? random() : name)
            .build());
  }

  private static String random() {
    StringBuilder name = new StringBuilder("a");
    while (name.length() < GENERATED_LENGTH) {
      name.append(
          Character.forDigit(
              ThreadLocalRandom.current().nextInt(Character.MAX_RADIX), Character.MAX_RADIX));
    }
    return name.toString();
  }
}
