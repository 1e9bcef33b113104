package turboprop.admin.base.error;

import com.google.protobuf.Message;
import java.util.List;

/** A refusal that the caller can act on. Its message names the action, the thing and the reason. */
public abstract sealed class ApiError extends RuntimeException
    permits InvalidRequest,
        NotFound,
        AlreadyExists,
        FailedPrecondition,
        ResourceExhausted,
        Unauthenticated,
        PermissionDenied,
        Unavailable,
        Unsupported {
  private final transient List<Message> details;

  ApiError(String message, Message... details) {
    super(message, null, /* enableSuppression= */ true, /* writableStackTrace= */ false);
    this.details = List.of(details);
  }

  public List<Message> details() {
    return details;
  }
}
