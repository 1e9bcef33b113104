package turboprop.admin.history.recording;

import flyteidl.core.ExecutionError;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.runtime.consumer.BadRecord;
import turboprop.runtime.consumer.SetAsideRecords;
import turboprop.runtime.machine.Records;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.state.v1.Outgoing;
import turboprop.v1.AttemptId;
import turboprop.v1.CacheAnswered;
import turboprop.v1.ChildEnded;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.Transition;
import turboprop.workflow.Text;
import turboprop.workflow.Times;

/**
 * Stores a transition that cannot be applied, for an operator to inspect. A request for a child
 * execution is answered with an error, and a cache lookup with a miss, so that the node does not
 * wait for ever. {@link StrandedExecutions} handles the other kinds.
 */
@Singleton
class SetAsideTransitions {
  private static final String INSERT =
      """
      insert into admin.set_aside_transitions (kafka_partition, kafka_offset, cause, value)
      select partition, "offset", cause, value""";

  private final AdminOutbox outbox;
  private final StrandedExecutions stranded;
  private final SetAsideRecords records;

  SetAsideTransitions(AdminOutbox outbox, StrandedExecutions stranded, MeterRegistry metrics) {
    this.stranded = stranded;
    this.outbox = outbox;
    records = new SetAsideRecords(INSERT, metrics.counter("turboprop.admin.transitions.set.aside"));
  }

  Uni<Void> keep(ConsumerRecord<String, byte[]> record, Throwable failure) {
    var bad = new BadRecord(record, Text.shorten(failure.toString(), BadRecord.MAX_CAUSE_CHARS));
    String cause = bad.cause();
    Optional<Transition> lost = TransitionRecords.readIfValid(record);
    String entity = lost.map(known -> Records.entity(known.getExecution().getRef())).orElse("");
    return outbox
        .transact(
            transaction -> {
              lost.flatMap(request -> refusal(request, cause)).ifPresent(transaction::announce);
              return records.store(transaction.sql(), bad);
            })
        .chain(
            () ->
                lost.isPresent() ? stranded.close(lost.get(), cause) : Uni.createFrom().voidItem())
        .invoke(() -> ExecutionLog.about(entity, () -> records.report(List.of(bad), failure)));
  }

  /** Empty also if the request is so malformed that no answer can be sent. */
  private static Optional<Outgoing> refusal(Transition request, String cause) {
    try {
      return answer(request, cause)
          .map(event -> Records.withinLimit(Records.of(event, Times.timestamp(Instant.now()))));
    } catch (IllegalArgumentException unsendable) {
      return Optional.empty();
    }
  }

  private static Optional<ExecutionEvent> answer(Transition request, String cause) {
    ExecutionEvent.Builder event =
        ExecutionEvent.newBuilder().setExecution(request.getExecution().getRef());
    switch (request.getKindCase()) {
      case CHILD_LAUNCH_REQUESTED ->
          event.setChildEnded(noChild(request.getChildLaunchRequested().getRequester(), cause));
      case CHILD_ABORT_REQUESTED ->
          event.setChildEnded(noChild(request.getChildAbortRequested().getRequester(), cause));
      case CACHE_LOOKUP_REQUESTED ->
          event.setCacheAnswered(
              CacheAnswered.newBuilder()
                  .setRequester(request.getCacheLookupRequested().getRequester()));
      default -> {
        return Optional.empty();
      }
    }
    return Optional.of(event.build());
  }

  private static ChildEnded noChild(AttemptId requester, String cause) {
    return ChildEnded.newBuilder()
        .setRequester(requester)
        .setError(
            ExecutionError.newBuilder()
                .setKind(ExecutionError.ErrorKind.SYSTEM)
                .setCode("RuntimeExecutionError")
                .setMessage("Admin could not serve the request for this child: " + cause))
        .build();
  }
}
