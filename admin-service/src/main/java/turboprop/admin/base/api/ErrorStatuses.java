package turboprop.admin.base.api;

import com.google.protobuf.Any;
import com.google.rpc.Code;
import com.google.rpc.Status;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import turboprop.admin.base.error.AlreadyExists;
import turboprop.admin.base.error.ApiError;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.error.Unavailable;
import turboprop.admin.base.error.Unsupported;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.BlobTooLarge;
import turboprop.runtime.database.DatabaseFailures;
import turboprop.runtime.host.FullDisk;
import turboprop.workflow.Protos;
import turboprop.workflow.ValidationException;

/** Maps every failure to a status. Never to UNKNOWN, which makes flytekit start signing in. */
public final class ErrorStatuses {
  private static final Logger LOG = Logger.getLogger(ErrorStatuses.class);

  // A status travels percent-encoded in headers, of which gRPC clients accept 8 KiB by default.
  private static final int MAX_ENCODED_BYTES = 6500;
  private static final int MAX_DETAIL_BYTES = 700;
  private static final int MAX_CAUSES = 16;

  private static final Map<Class<? extends ApiError>, Code> CODES =
      Map.of(
          InvalidRequest.class, Code.INVALID_ARGUMENT,
          NotFound.class, Code.NOT_FOUND,
          AlreadyExists.class, Code.ALREADY_EXISTS,
          FailedPrecondition.class, Code.FAILED_PRECONDITION,
          ResourceExhausted.class, Code.RESOURCE_EXHAUSTED,
          Unauthenticated.class, Code.UNAUTHENTICATED,
          PermissionDenied.class, Code.PERMISSION_DENIED,
          Unavailable.class, Code.UNAVAILABLE,
          Unsupported.class, Code.UNIMPLEMENTED);

  private static final Pattern NEW_WORK = Pattern.compile("(Create|Relaunch|Recover)\\w+");
  private static final String NUL_IN_TEXT = "22021";

  private ErrorStatuses() {}

  public static Status of(String action, Throwable failure) {
    List<Throwable> causes =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES).toList();
    return causes.stream()
        .flatMap(cause -> expected(cause).stream())
        .findFirst()
        .or(
            () ->
                DatabaseFailures.isOutage(failure)
                    ? unavailable("database", failure)
                    : Optional.empty())
        .map(status -> status.getCode() == Code.UNAVAILABLE_VALUE ? outage(action, status) : status)
        .orElseGet(() -> unexpected(action, failure));
  }

  /**
   * Names a full disk as the cause of an outage. Calls that lead to a launch then get
   * RESOURCE_EXHAUSTED, because flytekit does not show the message of UNAVAILABLE.
   */
  private static Status outage(String action, Status status) {
    Code code = NEW_WORK.matcher(action).matches() ? Code.RESOURCE_EXHAUSTED : Code.UNAVAILABLE;
    return FullDisk.cause()
        .map(cause -> status(code, "%s failed: %s. Try again later".formatted(action, cause)))
        .orElse(status);
  }

  private static Optional<Status> expected(Throwable cause) {
    if (cause instanceof ApiError error) {
      return Optional.of(refusal(error));
    }
    if (cause instanceof ValidationException) {
      return Optional.of(status(Code.INVALID_ARGUMENT, String.valueOf(cause.getMessage())));
    }
    if (cause instanceof BlobTooLarge || cause.getCause() instanceof Protos.TooManyParts) {
      return Optional.of(status(Code.RESOURCE_EXHAUSTED, String.valueOf(cause.getMessage())));
    }
    if (cause instanceof BlobStoreUnavailable) {
      return unavailable("blob store", cause);
    }
    if (DatabaseFailures.hasState(cause, NUL_IN_TEXT)) {
      return Optional.of(status(Code.INVALID_ARGUMENT, "Text may not hold a NUL character"));
    }
    return Optional.empty();
  }

  private static Status refusal(ApiError error) {
    var code = Objects.requireNonNull(CODES.get(error.getClass()));
    var status = Status.newBuilder().setCode(code.getNumber());
    error.details().stream()
        .filter(detail -> detail.getSerializedSize() <= MAX_DETAIL_BYTES)
        .forEach(detail -> status.addDetails(Any.pack(detail)));
    // With details the message travels a second time, and with them in base64: 4 bytes for 3.
    int room =
        status.getDetailsCount() == 0
            ? MAX_ENCODED_BYTES
            : (3 * MAX_ENCODED_BYTES - 4 * status.build().getSerializedSize()) / 7;
    return status.setMessage(bounded(String.valueOf(error.getMessage()), room)).build();
  }

  private static Optional<Status> unavailable(String what, Throwable cause) {
    LOG.warnf("The %s is unavailable: %s", what, cause);
    return Optional.of(status(Code.UNAVAILABLE, "The " + what + " is unavailable. Try again"));
  }

  private static Status unexpected(String action, Throwable failure) {
    LOG.errorf(failure, "%s failed", action);
    return status(Code.INTERNAL, action + " failed inside Turboprop: " + failure);
  }

  private static Status status(Code code, String message) {
    return Status.newBuilder()
        .setCode(code.getNumber())
        .setMessage(bounded(message, MAX_ENCODED_BYTES))
        .build();
  }

  private static String bounded(String message, int maxBytes) {
    int room = maxBytes;
    for (int end = 0; end < message.length(); end = message.offsetByCodePoints(end, 1)) {
      room -= encodedBytes(message.codePointAt(end));
      if (room < 0) {
        return "%s... (%d more characters)"
            .formatted(message.substring(0, end), message.length() - end);
      }
    }
    return message;
  }

  private static int encodedBytes(int codePoint) {
    int bytes = Character.toString(codePoint).getBytes(StandardCharsets.UTF_8).length;
    return bytes == 1 && Character.isLetterOrDigit(codePoint) ? 1 : 3 * bytes;
  }
}
