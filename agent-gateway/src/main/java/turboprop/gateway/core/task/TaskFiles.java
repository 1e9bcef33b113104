package turboprop.gateway.core.task;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import flyteidl.core.Literal;
import flyteidl.core.LiteralCollection;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskTemplate;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.LogPage;
import turboprop.runtime.config.HeapLimits;
import turboprop.runtime.machine.ExecutionFolders;
import turboprop.runtime.machine.Records;
import turboprop.runtime.telemetry.Stalls;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchAttempt;

/**
 * Writes the files that a task reads, and reads the ones that it leaves. An outage of the store is
 * waited out. {@link AttemptFailure#reportOf} turns any other failure into a report.
 */
@Singleton
public final class TaskFiles {
  /** The longest that {@link #presumedStopped} takes. */
  public static final Duration COPY_TIMEOUT = Duration.ofMinutes(10);

  private static final int COPY_RETRIES = 5;
  private static final Duration FIRST_RETRY = Duration.ofMillis(100);
  private static final Duration LONGEST_RETRY = Duration.ofSeconds(5);
  private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(15);

  private final BlobStore store;
  private final Stalls stalls = new Stalls();

  /** The attempts of a wide map share one copy of a large template. */
  private final AsyncCache<BlobRef, TaskTemplate> templates =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(HeapLimits.CALL_INPUT_BYTES)
          .<BlobRef, TaskTemplate>weigher((blob, template) -> template.getSerializedSize())
          .buildAsync();

  public TaskFiles(BlobStore store) {
    this.store = store;
  }

  /** The executions for which the gateway waits on the store. */
  public Stalls stalls() {
    return stalls;
  }

  public AttemptPaths layout(Attempt attempt) {
    return AttemptPaths.of(store.root(), attempt);
  }

  /** Answers during subscription unless the template came by reference. */
  public Uni<Attempt> load(ExecutionRef execution, AttemptId id, LaunchAttempt launch) {
    Uni<TaskTemplate> template =
        launch.hasTemplateBlob()
            ? retrying(execution, template(launch.getTemplateBlob()))
            : Uni.createFrom().item(launch.getTemplate());
    return template.map(loaded -> new Attempt(execution, id, launch, loaded));
  }

  /** A map element gets its own values, not lists of one. */
  public Uni<LiteralMap> inputs(Attempt attempt) {
    Data inputs = attempt.launch().getInputs();
    return inputs.hasBlob()
        ? retrying(attempt.execution(), read(inputs.getBlob(), LiteralMap.parser()))
        : Uni.createFrom().item(inputs.getInline());
  }

  /** Fills in the placeholders of a command line, and writes the files that it mentions. */
  public Uni<List<String>> render(Attempt attempt, List<String> arguments) {
    var placeholders = new Placeholders(arguments);
    AttemptPaths layout = layout(attempt);
    Uni<LiteralMap> values =
        placeholders.mentionInputValues()
            ? inputs(attempt)
            : Uni.createFrom().item(LiteralMap.getDefaultInstance());
    return values
        .map(inputs -> placeholders.fill(attempt, layout, inputs))
        .call(() -> placeholders.mentionInputsFile() ? writeInputs(attempt, layout) : done())
        .call(
            () ->
                placeholders.mentionTemplateFile()
                    ? write(attempt, layout.template(), attempt.template().toByteString())
                    : done());
  }

  /** Outputs that a runner holds in memory: inline if they are small, and stored otherwise. */
  public Uni<Data> carry(Attempt attempt, LiteralMap outputs) {
    if (Records.fitsInline(outputs)) {
      return Uni.createFrom().item(Data.newBuilder().setInline(outputs).build());
    }
    ByteString content = outputs.toByteString();
    String uri = layout(attempt).outputs();
    return write(attempt, uri, content)
        .replaceWith(
            Data.newBuilder()
                .setBlob(BlobRef.newBuilder().setUri(uri).setSize(content.size()))
                .build());
  }

  /** The final report of work that ended normally, which a failed flytekit task does too. */
  public Uni<AttemptReport> outcome(Attempt attempt) {
    return retrying(attempt.execution(), new OutcomeReader(store, attempt).afterCleanExit());
  }

  /** The final report of work that crashed: the error that it wrote, or else {@code crash}. */
  public Uni<AttemptReport> outcomeOfCrash(Attempt attempt, AttemptReport crash) {
    return retrying(attempt.execution(), new OutcomeReader(store, attempt).afterCrash(crash));
  }

  /**
   * Adds the deck and the checkpoint that stopped or lost work left behind. The report does without
   * them if the store stays unavailable, so that a stop is still confirmed.
   */
  public Uni<AttemptReport> withArtifacts(Attempt attempt, AttemptReport report) {
    return retrying(attempt.execution(), new OutcomeReader(store, attempt).withArtifacts(report))
        .ifNoItem()
        .after(LOOKUP_TIMEOUT)
        .recoverWithItem(report);
  }

  /**
   * The final report of work that may still run, and is to be retried all the same. Its checkpoint
   * is the only file that another attempt reads, so the report names a copy, which the work's later
   * writes do not reach. If no copy can be made, it names none, and an earlier attempt's stands.
   */
  public Uni<AttemptReport> presumedStopped(Attempt attempt, AttemptReport report, String reason) {
    AttemptReport.Builder result =
        report.toBuilder()
            .setStopUnconfirmed(true)
            .setPresumedStopped(true)
            .setReason(reason)
            .clearCheckpointUri();
    AttemptPaths layout = layout(attempt);
    String copy = layout.copiedCheckpoints();
    if (report.getCheckpointUri().isEmpty() || !store.contains(copy)) {
      return Uni.createFrom().item(result.build());
    }
    return store
        .copyUnder(layout.checkpoints(), copy)
        .chain(() -> store.seal(copy))
        .onFailure(BlobStoreUnavailable.class)
        .retry()
        .withBackOff(Duration.ofSeconds(1), LONGEST_RETRY)
        .atMost(COPY_RETRIES)
        .ifNoItem()
        .after(COPY_TIMEOUT)
        .fail()
        .onItemOrFailure()
        .transform(
            (done, failure) ->
                failure == null
                    ? result.setCheckpointUri(copy).build()
                    : result.setReason(reason + " Its checkpoint could not be copied.").build());
  }

  /** The deck of a task that says it has one, which it may publish while it runs. */
  public Optional<String> liveDeck(Attempt attempt) {
    return attempt.template().getMetadata().getGeneratesDeck().getValue()
        ? Optional.of(layout(attempt).deck())
        : Optional.empty();
  }

  /** Saves what is known of a failed or stopped pod, and gives its URI. */
  public Uni<String> savePodDiagnostics(Attempt attempt, String text) {
    String uri = ExecutionFolders.podEvidence(layout(attempt).folder());
    return write(attempt, uri, ByteString.copyFromUtf8(text)).replaceWith(uri);
  }

  /** Stores one or more pages of a log at once, with no flush, and waits out no outage. */
  public Uni<Void> storeLog(Attempt attempt, List<LogPage> pages) {
    String folder = layout(attempt).folder();
    List<Uni<Void>> writes =
        pages.stream().map(page -> store.writeUnflushed(page.uri(folder), page.encode())).toList();
    return Uni.join().all(writes).andFailFast().replaceWithVoid();
  }

  /** One of the objects in which a log is stored, if it exists. It waits out no outage. */
  public Uni<Optional<ByteString>> readLogPart(String uri, int maxBytes) {
    return store
        .read(uri, 0, maxBytes)
        .map(Optional::of)
        .onFailure(BlobNotFound.class)
        .recoverWithItem(Optional.empty());
  }

  /** Stores an object beside a log's pages, also with no flush and no retries. */
  public Uni<Void> storeLogPart(String uri, ByteString content) {
    return store.writeUnflushed(uri, content);
  }

  /** Stores a finished log as plain text, also with no flush and no retries. */
  public Uni<Void> storeLogText(Attempt attempt, ByteString text) {
    return store.writeUnflushed(LogPage.textUri(layout(attempt).folder()), text);
  }

  /** Each caller gets a copy of the future, so that one who cancels leaves the read to the rest. */
  private Uni<TaskTemplate> template(BlobRef blob) {
    return Uni.createFrom()
        .completionStage(
            () ->
                templates
                    .get(
                        blob,
                        (key, executor) ->
                            read(key, TaskTemplate.parser()).subscribeAsCompletionStage())
                    .copy());
  }

  private Uni<Void> writeInputs(Attempt attempt, AttemptPaths layout) {
    LaunchAttempt launch = attempt.launch();
    Uni<ByteString> content =
        launch.getInputs().hasBlob() && launch.getListedInputsCount() == 0
            ? retrying(attempt.execution(), store.read(launch.getInputs().getBlob().getUri()))
            : inputs(attempt).map(own -> listed(own, launch.getListedInputsList()).toByteString());
    return content.chain(bytes -> write(attempt, layout.inputs(), bytes));
  }

  private static LiteralMap listed(LiteralMap inputs, List<String> names) {
    LiteralMap.Builder result = inputs.toBuilder();
    for (String name : names) {
      var listOfOne = LiteralCollection.newBuilder().addLiterals(inputs.getLiteralsOrThrow(name));
      result.putLiterals(name, Literal.newBuilder().setCollection(listOfOne).build());
    }
    return result.build();
  }

  private <T> Uni<T> read(BlobRef blob, Parser<T> parser) {
    return store
        .read(blob.getUri())
        .map(
            bytes -> {
              try {
                return HeapLimits.parse(parser, bytes);
              } catch (InvalidProtocolBufferException e) {
                throw new AttemptFailure(
                    TaskReports.permanentSystemFailure(
                        "CorruptBlob", "Cannot decode " + blob.getUri() + ": " + e.getMessage()));
              }
            });
  }

  private Uni<Void> write(Attempt attempt, String uri, ByteString content) {
    return retrying(attempt.execution(), store.write(uri, content));
  }

  private static Uni<Void> done() {
    return Uni.createFrom().voidItem();
  }

  private <T> Uni<T> retrying(ExecutionRef execution, Uni<T> operation) {
    return operation
        .onFailure(BlobStoreUnavailable.class)
        .recoverWithUni(
            first -> {
              Stalls.PossibleStall stall = stalls.of(Records.entity(execution));
              return operation
                  .onFailure(BlobStoreUnavailable.class)
                  .invoke(cause -> stall.because(String.valueOf(cause.getMessage())))
                  .onFailure(BlobStoreUnavailable.class)
                  .retry()
                  .withBackOff(FIRST_RETRY, LONGEST_RETRY)
                  .indefinitely()
                  .eventually(stall::end);
            });
  }
}
