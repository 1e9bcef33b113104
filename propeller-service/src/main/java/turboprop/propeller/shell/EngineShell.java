package turboprop.propeller.shell;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.Map;
import java.util.Optional;
import turboprop.propeller.engine.Engine;
import turboprop.propeller.engine.Errand;
import turboprop.propeller.engine.Execution;
import turboprop.propeller.engine.Input;
import turboprop.propeller.engine.Store;
import turboprop.propeller.engine.plan.Plan;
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
final class EngineShell implements MachineShell<Execution, Input, Errand<?>> {
  private final Engine engine;
  private final BlockingStore store;
  private final Errands errands;
  private final String cluster;
  private final String statusTopic;

  EngineShell(Engine engine, BlockingStore store, Errands errands, String cluster) {
    this.engine = engine;
    this.store = store;
    this.errands = errands;
    this.cluster = cluster;
    statusTopic = Topics.taskStatus(cluster);
  }

  @Override
  public Addressed<Input> read(String topic, byte[] value) throws InvalidProtocolBufferException {
    if (topic.equals(statusTopic)) {
      TaskStatus status = Protos.parse(TaskStatus.parser(), value);
      return addressed(status.getExecution(), new Input.FromGateway(status));
    }
    ExecutionEvent event = Protos.parse(ExecutionEvent.parser(), value);
    Optional<Plan> plan =
        event.hasAccepted()
            ? store.cachedPlan(event.getAccepted().getWorkflow())
            : Optional.empty();
    return addressed(event.getExecution(), new Input.FromAdmin(event, plan));
  }

  @Override
  public Uni<Execution> restore(String entity, Map<String, ByteString> rows) {
    if (rows.isEmpty()) {
      return Uni.createFrom().item(engine.unknown());
    }
    return Uni.createFrom()
        .item(() -> engine.restore(() -> Records.execution(entity, cluster), rows, store))
        .runSubscriptionOn(Infrastructure.getDefaultWorkerPool())
        .onFailure(Store.Unavailable.class)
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
  public boolean knows(Input input) {
    return !(input instanceof Input.FromAdmin from
        && from.event().getKindCase() == ExecutionEvent.KindCase.KIND_NOT_SET
        && NewerRelease.hasUnknownKind(from.event()));
  }

  /** An abort for a parent's deadline is none: it may leave the execution its own outcome. */
  @Override
  public boolean isTermination(Input input) {
    return input instanceof Input.FromAdmin from
        && (from.event().hasAbortRequested()
            ? !from.event().getAbortRequested().hasDeadline()
            : from.event().getStatusCheck().hasAbortCause()
                && !from.event().getStatusCheck().getIsChild());
  }

  @Override
  public Stalls stalls() {
    return errands.stalls;
  }

  @Override
  public void perform(Errand<?> errand, EventSink<Input> sink) {
    errands.perform(errand, sink);
  }

  private Addressed<Input> addressed(ExecutionRef execution, Input input) {
    return new Addressed<>(Records.entityIn(cluster, execution), input);
  }
}
