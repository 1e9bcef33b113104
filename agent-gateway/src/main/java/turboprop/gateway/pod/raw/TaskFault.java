package turboprop.gateway.pod.raw;

import flyteidl.core.ContainerError;
import flyteidl.core.ErrorDocument;
import flyteidl.core.ExecutionError.ErrorKind;

/** Something is wrong with the task or its values, and not with the store. */
final class TaskFault extends RuntimeException {
  private final ContainerError error;

  private TaskFault(String code, String message, ContainerError.Kind kind) {
    super(message);
    error =
        ContainerError.newBuilder()
            .setCode(code)
            .setMessage(message)
            .setKind(kind)
            .setOrigin(ErrorKind.USER)
            .build();
  }

  static TaskFault badInput(String name, String cause) {
    return new TaskFault(
        "BadInput",
        "Cannot hand input '%s' to a raw container: %s".formatted(name, cause),
        ContainerError.Kind.NON_RECOVERABLE);
  }

  static TaskFault badOutput(String name, String cause) {
    return new TaskFault(
        "BadOutput",
        "Cannot collect output '%s' of a raw container: %s".formatted(name, cause),
        ContainerError.Kind.RECOVERABLE);
  }

  static TaskFault reported(String text) {
    return new TaskFault("USER:RawContainerError", text, ContainerError.Kind.RECOVERABLE);
  }

  ErrorDocument document() {
    return ErrorDocument.newBuilder().setError(error).build();
  }
}
