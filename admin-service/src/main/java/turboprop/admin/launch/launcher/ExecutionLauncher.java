package turboprop.admin.launch.launcher;

import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.ExecutionRecoverRequest;
import flyteidl.admin.ExecutionRelaunchRequest;
import flyteidl.admin.ExecutionSpec;
import flyteidl.core.LiteralMap;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.context.ApplicationScoped;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.catalog.project.LabelRules;
import turboprop.admin.catalog.registry.NotificationRules;
import turboprop.admin.launch.overload.LoadShedder;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;
import turboprop.admin.store.HistorySql;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.machine.Records;
import turboprop.v1.BlobRef;
import turboprop.workflow.ValidationException;

/**
 * Starts executions for callers and schedules. Each method completes once the execution is
 * committed, and fails with {@link turboprop.admin.base.error.AlreadyExists} if the name is taken
 * or a concurrency policy skips the launch.
 */
@ApplicationScoped
public class ExecutionLauncher {
  /** The label with which an eager task names its own execution when it launches a child. */
  private static final String EAGER_PARENT_LABEL = "eager-exec";

  private final Pool pool;
  private final Blobs blobs;
  private final LaunchPath path;
  private final RecoveryManifests manifests;
  private final LoadShedder overload;
  private final EagerParents eagerParents;
  private final LaunchMeters meters;

  /** The costly part of an order. It is fetched only if the launch is not refused for overload. */
  private record Payload(LiteralMap inputs, Optional<Long> sourceId, Optional<BlobRef> recovery) {}

  ExecutionLauncher(
      @ReactiveDataSource("admin") Pool pool,
      Blobs blobs,
      LaunchPath path,
      RecoveryManifests manifests,
      LoadShedder overload,
      EagerParents eagerParents,
      LaunchMeters meters) {
    this.pool = pool;
    this.blobs = blobs;
    this.path = path;
    this.manifests = manifests;
    this.overload = overload;
    this.eagerParents = eagerParents;
    this.meters = meters;
  }

  public Uni<WorkflowExecutionIdentifier> create(
      ExecutionCreateRequest request, Initiator initiator) {
    var payload = new Payload(inputs(request), Optional.empty(), Optional.empty());
    return id(request.getProject(), request.getDomain(), request.getName())
        .call(
            id ->
                launch(
                    id,
                    checked(request.getSpec()).toBuilder(),
                    () -> Uni.createFrom().item(payload),
                    initiator));
  }

  /** Runs an execution again from the start, with its spec and the inputs that its user gave. */
  Uni<WorkflowExecutionIdentifier> relaunch(ExecutionRelaunchRequest request, Initiator initiator) {
    return source(request.getId())
        .chain(
            source -> {
              ExecutionSpec.Builder spec = again(source, ExecutionMetadata.ExecutionMode.RELAUNCH);
              spec.setOverwriteCache(request.getOverwriteCache());
              return rerun(source, request.getName(), spec, /* recovers= */ false, initiator);
            });
  }

  /** As {@link #relaunch}, but what had succeeded is taken over. */
  Uni<WorkflowExecutionIdentifier> recover(ExecutionRecoverRequest request, Initiator initiator) {
    ExecutionMetadata metadata = request.getMetadata();
    return source(request.getId())
        .chain(
            source -> {
              ExecutionSpec.Builder spec = again(source, ExecutionMetadata.ExecutionMode.RECOVERED);
              if (metadata.hasParentNodeExecution()) {
                spec.getMetadataBuilder().setParentNodeExecution(metadata.getParentNodeExecution());
              }
              return rerun(source, request.getName(), spec, /* recovers= */ true, initiator);
            });
  }

  private Uni<WorkflowExecutionIdentifier> rerun(
      ExecutionRow source,
      String name,
      ExecutionSpec.Builder spec,
      boolean recovers,
      Initiator initiator) {
    WorkflowExecutionIdentifier old = source.launched().ref().getId();
    return id(old.getProject(), old.getDomain(), name)
        .call(id -> launch(id, spec, () -> payload(source, recovers), initiator));
  }

  private Uni<Payload> payload(ExecutionRow source, boolean recovers) {
    Uni<LiteralMap> given = blobs.open(source.userInputs());
    Uni<Optional<BlobRef>> recovery =
        recovers
            ? manifests.of(source.launched().ref()).map(Optional::of)
            : Uni.createFrom().item(Optional.empty());
    return Uni.combine()
        .all()
        .unis(given, recovery)
        .with((inputs, manifest) -> new Payload(inputs, Optional.of(source.id()), manifest));
  }

  private Uni<Void> launch(
      WorkflowExecutionIdentifier id,
      ExecutionSpec.Builder spec,
      Supplier<Uni<Payload>> payload,
      Initiator initiator) {
    return parent(id, spec)
        .invoke(parent -> setPrincipal(spec.getMetadataBuilder(), parent, initiator))
        .chain(
            parent ->
                isByEagerTask(id, spec, parent)
                    .chain(
                        byEagerTask -> launch(id, spec, payload, initiator, parent, byEagerTask)));
  }

  private Uni<Void> launch(
      WorkflowExecutionIdentifier id,
      ExecutionSpec.Builder spec,
      Supplier<Uni<Payload>> payload,
      Initiator initiator,
      Optional<ExecutionRow> parent,
      boolean byEagerTask) {
    Function<Payload, LaunchOrder> order =
        fetched ->
            new LaunchOrder(
                id,
                spec.build(),
                initiator.access(),
                initiator.claims(),
                fetched.inputs(),
                fetched.sourceId(),
                fetched.recovery(),
                parent,
                byEagerTask,
                Optional.empty());
    Supplier<Uni<Void>> launch = () -> payload.get().map(order).chain(path::launch);
    // An eager task's child that can start at once is never refused for overload, so that its
    // parent can finish.
    Uni<Boolean> exempt =
        byEagerTask
            ? eagerParents.hasRoom(pool, parent.orElseThrow())
            : Uni.createFrom().item(false);
    return exempt.chain(isExempt -> isExempt ? launch.get() : overload.admit(id, launch));
  }

  /** Naming a parent must not let a signed-in caller act under another user's name. */
  private static void setPrincipal(
      ExecutionMetadata.Builder metadata, Optional<ExecutionRow> parent, Initiator initiator) {
    boolean inherits = initiator.principal().isEmpty() && metadata.hasParentNodeExecution();
    metadata.setPrincipal(
        parent
            .filter(row -> inherits)
            .map(row -> row.spec().getMetadata().getPrincipal())
            .orElse(initiator.principal()));
  }

  /** A relaunch or recovery of an eager task's child keeps the label, but no task waits for it. */
  private Uni<Boolean> isByEagerTask(
      WorkflowExecutionIdentifier id, ExecutionSpec.Builder spec, Optional<ExecutionRow> parent) {
    String named = spec.getLabels().getValuesOrDefault(EAGER_PARENT_LABEL, "");
    String key = Records.key(id.toBuilder().setName(named).build());
    return parent
        .filter(row -> row.launched().key().equals(key))
        .filter(row -> !spec.getMetadata().hasReferenceExecution())
        .map(row -> eagerParents.runsEagerTask(pool, row))
        .orElse(Uni.createFrom().item(false));
  }

  private Uni<Optional<ExecutionRow>> parent(
      WorkflowExecutionIdentifier child, ExecutionSpec.Builder spec) {
    if (spec.getMetadata().hasParentNodeExecution()) {
      return owner(spec.getMetadata().getParentNodeExecution()).map(Optional::of);
    }
    String eagerParent = spec.getLabels().getValuesOrDefault(EAGER_PARENT_LABEL, "");
    if (eagerParent.isEmpty()) {
      return Uni.createFrom().item(Optional.empty());
    }
    return ExecutionTable.find(pool, child.toBuilder().setName(eagerParent).build())
        .map(found -> found.filter(row -> !row.hasEnded()));
  }

  /** The node's execution. Both must exist. */
  private Uni<ExecutionRow> owner(NodeExecutionIdentifier node) {
    return source(node.getExecutionId())
        .call(
            row ->
                Statements.first(pool, HistorySql.HAS_NODE, row.id(), node.getNodeId())
                    .map(found -> found.orElseThrow(() -> noParentNode(node, row))));
  }

  private static NotFound noParentNode(NodeExecutionIdentifier node, ExecutionRow execution) {
    return new NotFound(
        "There is no parent node '%.200s' in execution %s"
            .formatted(node.getNodeId(), execution.launched().key()));
  }

  private Uni<ExecutionRow> source(WorkflowExecutionIdentifier id) {
    return ExecutionTable.find(pool, ExecutionNames.complete(id))
        .map(found -> found.orElseThrow(() -> ExecutionIds.missing(id)));
  }

  /** The spec of the execution to run again, without its ties to its caller and its parent. */
  private static ExecutionSpec.Builder again(
      ExecutionRow source, ExecutionMetadata.ExecutionMode mode) {
    ExecutionSpec.Builder spec = source.spec().toBuilder();
    if (spec.getSecurityContext()
        .getRunAs()
        .getExecutionIdentity()
        .equals(spec.getMetadata().getPrincipal())) {
      spec.getSecurityContextBuilder().getRunAsBuilder().clearExecutionIdentity();
    }
    spec.getMetadataBuilder()
        .setMode(mode)
        .setReferenceExecution(source.launched().ref().getId())
        .clearParentNodeExecution();
    return spec;
  }

  private Uni<WorkflowExecutionIdentifier> id(String project, String domain, String name) {
    return Uni.createFrom()
        .item(() -> ExecutionNames.fresh(project, domain, name))
        .onFailure(InvalidRequest.class)
        .invoke(() -> meters.invalidId.increment());
  }

  private static ExecutionSpec checked(ExecutionSpec spec) {
    LabelRules.check("the execution", spec.getLabels());
    ValidationException.throwIfAny(
        "Cannot create the execution",
        NotificationRules.problems(spec.getNotifications().getNotificationsList()));
    return spec;
  }

  @SuppressWarnings("deprecation") // Old clients send their inputs in the spec.
  private static LiteralMap inputs(ExecutionCreateRequest request) {
    return request.getInputs().getLiteralsCount() > 0
        ? request.getInputs()
        : request.getSpec().getInputs();
  }
}
