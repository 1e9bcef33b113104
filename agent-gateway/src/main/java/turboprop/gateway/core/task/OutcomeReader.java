package turboprop.gateway.core.task;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import flyteidl.core.ContainerError;
import flyteidl.core.ErrorDocument;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.TaskMetadata;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.HeapLimits;
import turboprop.runtime.machine.Records;
import turboprop.v1.AttemptReport;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;

/** Reads how an attempt ended from the files that it left. What a report names is made durable. */
final class OutcomeReader {
  private static final long MAX_ERROR_FILE_BYTES = 16L << 20;

  private final BlobStore store;
  private final Attempt attempt;
  private final AttemptPaths layout;

  OutcomeReader(BlobStore store, Attempt attempt) {
    this.store = store;
    this.attempt = attempt;
    this.layout = AttemptPaths.of(store.root(), attempt);
  }

  Uni<AttemptReport> afterCleanExit() {
    return ifFound(
            layout.futures(),
            OutcomeReader::dynamic,
            () -> ifFound(layout.error(), this::failure, this::success))
        .chain(this::withArtifacts);
  }

  Uni<AttemptReport> afterCrash(AttemptReport crash) {
    return ifFound(layout.error(), this::failure, () -> Uni.createFrom().item(crash))
        .chain(this::withArtifacts);
  }

  Uni<AttemptReport> withArtifacts(AttemptReport report) {
    Uni<Void> durable =
        Uni.combine().all().unis(store.seal(layout.folder()), sealRawOutputs()).discardItems();
    return Uni.combine()
        .all()
        .unis(deck(), checkpoint(), durable)
        .with(
            (deck, checkpoint, done) -> {
              AttemptReport.Builder complete = report.toBuilder();
              deck.ifPresent(complete::setDeckUri);
              checkpoint.ifPresent(complete::setCheckpointUri);
              return complete.build();
            });
  }

  private static Uni<AttemptReport> dynamic(BlobRef futures) {
    return Uni.createFrom()
        .item(AttemptReport.newBuilder().setPhase(Phase.SUCCEEDED).setFutures(futures).build());
  }

  private Uni<AttemptReport> success() {
    if (!attempt.declaresOutputs()) {
      return Uni.createFrom().item(TaskReports.succeeded(Data.getDefaultInstance()));
    }
    String missing = "The task ended without an error, but did not write " + layout.outputs();
    return ifFound(
        layout.outputs(),
        this::outputs,
        () -> Uni.createFrom().item(TaskReports.retryableUserFailure("OutputsNotFound", missing)));
  }

  /** Large outputs are never read here, so their size costs the gateway nothing. */
  private Uni<AttemptReport> outputs(BlobRef file) {
    if (file.getSize() > Records.INLINE_BYTES) {
      return Uni.createFrom().item(TaskReports.succeeded(Data.newBuilder().setBlob(file).build()));
    }
    return store.read(file.getUri()).map(this::inlineOutputs);
  }

  private AttemptReport inlineOutputs(ByteString content) {
    try {
      return TaskReports.succeeded(
          Data.newBuilder().setInline(HeapLimits.parse(LiteralMap.parser(), content)).build());
    } catch (InvalidProtocolBufferException e) {
      return TaskReports.retryableUserFailure(
          "OutputsBadFormat", "Cannot decode " + layout.outputs() + ": " + e.getMessage());
    }
  }

  private Uni<AttemptReport> failure(BlobRef file) {
    if (file.getSize() > MAX_ERROR_FILE_BYTES) {
      String message =
          "The task failed with an error of %d bytes, over the limit of %d. It is in %s"
              .formatted(file.getSize(), MAX_ERROR_FILE_BYTES, file.getUri());
      return Uni.createFrom().item(TaskReports.permanentUserFailure("ErrorFileTooLarge", message));
    }
    return store.read(file.getUri()).map(this::writtenFailure);
  }

  private AttemptReport writtenFailure(ByteString content) {
    ErrorDocument document;
    try {
      document = HeapLimits.parse(ErrorDocument.parser(), content);
    } catch (InvalidProtocolBufferException e) {
      return badErrorFile(String.valueOf(e.getMessage()));
    }
    if (!document.hasError()) {
      return badErrorFile("it holds no error");
    }
    ContainerError error = document.getError();
    ErrorKind kind = error.getOrigin() == ErrorKind.SYSTEM ? ErrorKind.SYSTEM : ErrorKind.USER;
    AttemptReport.Builder report =
        TaskReports.failed(kind, error.getCode(), error.getMessage())
            .setRecoverable(error.getKind() == ContainerError.Kind.RECOVERABLE);
    report.getErrorBuilder().setErrorUri(layout.error()).setWorker(error.getWorker());
    if (error.hasTimestamp()) {
      report.getErrorBuilder().setTimestamp(error.getTimestamp());
    }
    return report.build();
  }

  private AttemptReport badErrorFile(String cause) {
    return TaskReports.retryableSystemFailure(
        "ErrorFileBadFormat", "Cannot decode " + layout.error() + ": " + cause);
  }

  private Uni<Optional<String>> deck() {
    TaskMetadata metadata = attempt.template().getMetadata();
    if (metadata.hasGeneratesDeck() && !metadata.getGeneratesDeck().getValue()) {
      return Uni.createFrom().item(Optional.empty());
    }
    return store.find(layout.deck()).map(file -> file.map(BlobRef::getUri));
  }

  /** A checkpoint outside the blob store cannot be checked, so it is assumed to exist. */
  private Uni<Optional<String>> checkpoint() {
    Uni<Boolean> exists =
        rawOutputsInStore() ? store.hasAnyUnder(layout.checkpoints()) : Uni.createFrom().item(true);
    return exists.map(found -> found ? Optional.of(layout.checkpoints()) : Optional.empty());
  }

  private Uni<Void> sealRawOutputs() {
    return rawOutputsInStore() ? store.seal(layout.rawOutputPrefix()) : Uni.createFrom().voidItem();
  }

  private boolean rawOutputsInStore() {
    return store.contains(layout.rawOutputPrefix());
  }

  private Uni<AttemptReport> ifFound(
      String uri,
      Function<BlobRef, Uni<AttemptReport>> found,
      Supplier<Uni<AttemptReport>> otherwise) {
    return store.find(uri).chain(file -> file.map(found).orElseGet(otherwise));
  }
}
