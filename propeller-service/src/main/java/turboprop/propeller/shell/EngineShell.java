package turboprop.propeller.shell;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.Map;
import java.util.Optional;
import turboprop.propeller.engine.Engine;
import turboprop.propeller.engine.EngineEvent;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.propeller.engine.run.BlobJob;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.machine.NewerRelease;
import turboprop.runtime.machine.Records;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.telemetry.Stalls;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.TaskStatus;
import turboprop.workflow.Protos;

/** Connects the engine to the partition runtime. */
final class EngineShell implements MachineShell<Execution, EngineEvent, BlobJob<?>> {
  private final Engine engine;
  private final BlockingStore store;
  private final BlobJobPool jobs;
  private final String cluster;
  private final String statusTopic;

  EngineShell(Engine engine, BlockingStore store, BlobJobPool jobs, String cluster) {
    this.engine = engine;
    this.store = store;
    this.jobs = jobs;
    this.cluster = cluster;
    statusTopic = Topics.taskStatus(cluster);
  }

  @Override
  public Addressed<EngineEvent> read(String topic, byte[] value)
      throws InvalidProtocolBufferException {
    if (topic.equals(statusTopic)) {
      TaskStatus status = Protos.parse(TaskStatus.parser(), value);
      return addressed(status.getExecution(), new EngineEvent.FromGateway(status));
    }
    ExecutionEvent event = Protos.parse(ExecutionEvent.parser(), value);
    Optional<WorkflowPlan> plan =
        event.hasAccepted()
            ? store.cachedPlan(event.getAccepted().getWorkflow())
            : Optional.empty();
    return addressed(event.getExecution(), new EngineEvent.FromAdmin(event, plan));
  }

  @Override
  public Uni<Execution> restore(String entity, Map<String, ByteString> rows) {
    if (rows.isEmpty()) {
      return Uni.createFrom().item(engine.unknown());
    }
    return Uni.createFrom()
        .item(() -> engine.restore(() -> Records.execution(entity, cluster), rows, store))
        .runSubscriptionOn(Infrastructure.getDefaultWorkerPool())
        .onFailure(EngineStore.Unavailable.class)
        .transform(cause -> new BlobStoreUnavailable(String.valueOf(cause.getMessage()), cause));
  }

  @Override
  public Uni<Execution> restoreToTerminate(String entity, Map<String, ByteString> rows) {
    return Uni.createFrom()
        .item(
            () -> engine.restoreToTerminate(() -> Records.execution(entity, cluster), rows, store))
        .runSubscriptionOn(Infrastructure.getDefaultWorkerPool());
  }

  @Override
  public boolean knows(EngineEvent input) {
    return input.event().getKindCase() != ExecutionEvent.KindCase.KIND_NOT_SET
        || !NewerRelease.hasUnknownKind(input.event());
  }

  /** An abort for a parent's deadline is no termination: the execution may still end by itself. */
  @Override
  public boolean isTermination(EngineEvent input) {
    ExecutionEvent event = input.event();
    return event.hasAbortRequested()
        ? !event.getAbortRequested().hasDeadline()
        : event.getStatusCheck().hasAbortCause() && !event.getStatusCheck().getIsChild();
  }

  @Override
  public Stalls stalls() {
    return jobs.stalls;
  }

  @Override
  public void perform(BlobJob<?> job, EventSink<EngineEvent> sink) {
    jobs.perform(job, sink);
  }

  private Addressed<EngineEvent> addressed(ExecutionRef execution, EngineEvent input) {
    return new Addressed<>(Records.entityIn(cluster, execution), input);
  }
}
