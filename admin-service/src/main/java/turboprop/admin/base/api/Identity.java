package turboprop.admin.base.api;

import com.google.protobuf.Struct;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.time.Instant;
import java.util.Optional;

/**
 * What a verified token says of its bearer. The subject is empty when there is no token.
 *
 * @param task set if the bearer is a task, which may use its roles only for this execution
 */
public record Identity(
    String subject,
    Permissions permissions,
    Instant expiry,
    Struct claims,
    Optional<WorkflowExecutionIdentifier> task) {
  /** A caller without a token, where sign-in is on. */
  public static final Identity NOBODY =
      new Identity("", Permissions.NONE, Instant.MAX, Struct.getDefaultInstance());

  /** Every caller, where sign-in is off. */
  public static final Identity ANYBODY =
      new Identity("", Permissions.ALL, Instant.MAX, Struct.getDefaultInstance());

  /** A person or a program. */
  public Identity(String subject, Permissions permissions, Instant expiry, Struct claims) {
    this(subject, permissions, expiry, claims, Optional.empty());
  }

  public boolean isSignedIn() {
    return !subject.isEmpty();
  }
}
