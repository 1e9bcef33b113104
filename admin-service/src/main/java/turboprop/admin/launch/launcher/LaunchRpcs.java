package turboprop.admin.launch.launcher;

import flyteidl.admin.ExecutionCreateResponse;
import flyteidl.admin.ExecutionTerminateResponse;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.service.AdminServiceGrpc;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.inject.Singleton;
import java.util.List;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.api.Rpcs;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.launch.admission.AdmissionQueue;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.store.DeferredTable;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;
import turboprop.admin.store.LaunchedExecution;
import turboprop.v1.ExplainExecutionResponse;
import turboprop.v1.InstanceStatus;
import turboprop.v1.TurbopropServiceGrpc;
import turboprop.workflow.Times;

/** The calls that start, stop and explain an execution. */
@Singleton
class LaunchRpcs implements RpcProvider {
  private final ExecutionLauncher launcher;
  private final ExecutionTerminator terminator;
  private final AdmissionQueue admission;
  private final ExecutionSpans spans;
  private final Clusters clusters;
  private final Pool pool;

  LaunchRpcs(
      ExecutionLauncher launcher,
      ExecutionTerminator terminator,
      AdmissionQueue admission,
      ExecutionSpans spans,
      Clusters clusters,
      @ReactiveDataSource("admin") Pool pool) {
    this.launcher = launcher;
    this.terminator = terminator;
    this.admission = admission;
    this.spans = spans;
    this.clusters = clusters;
    this.pool = pool;
  }

  @Override
  public void register(Rpcs rpcs) {
    rpcs.unary(
        AdminServiceGrpc.getCreateExecutionMethod(),
        (request, caller) ->
            created("CreateExecution", launcher.create(request, Initiator.of(caller.identity()))));
    rpcs.unary(
        AdminServiceGrpc.getRelaunchExecutionMethod(),
        (request, caller) ->
            created(
                "RelaunchExecution",
                launcher.relaunch(
                    request.getId(),
                    request.getName(),
                    request.getOverwriteCache(),
                    Initiator.of(caller.identity()))));
    rpcs.unary(
        AdminServiceGrpc.getRecoverExecutionMethod(),
        (request, caller) ->
            created(
                "RecoverExecution",
                launcher.recover(
                    request.getId(),
                    request.getName(),
                    request.getMetadata(),
                    Initiator.of(caller.identity()))));
    rpcs.unary(
        AdminServiceGrpc.getTerminateExecutionMethod(),
        (request, caller) ->
            terminator
                .terminate(request.getId(), request.getCause(), caller.subject())
                .replaceWith(ExecutionTerminateResponse.getDefaultInstance()));
    rpcs.unary(
        TurbopropServiceGrpc.getExplainExecutionMethod(),
        (request, caller) -> explain(request.getId()));
  }

  private Uni<ExplainExecutionResponse> explain(WorkflowExecutionIdentifier id) {
    return ExecutionTable.find(pool, ExecutionNames.complete(id))
        .map(found -> found.orElseThrow(() -> ExecutionIds.missing(id)))
        .chain(
            row ->
                row.isWaiting()
                    ? admission.position(row).map(position -> waiting(row, position))
                    : placed(row));
  }

  private Uni<ExplainExecutionResponse> placed(ExecutionRow row) {
    ExplainExecutionResponse.Builder response = decided(row);
    return notes(row)
        .invoke(response::addAllNotes)
        .chain(() -> DeferredTable.oldestStall(pool, row.id()))
        .invoke(own -> own.ifPresent(response::addStalls))
        .map(own -> response.addAllStalls(clusters.stallsOf(row.launched().ref().getUid())))
        .map(all -> (row.hasEnded() ? all.clearStalls() : all).build());
  }

  private Uni<List<ExplainExecutionResponse.Note>> notes(ExecutionRow row) {
    List<InstanceStatus> gateways =
        clusters.alive(InstanceStatus.Service.GATEWAY).stream()
            .filter(gateway -> gateway.getCluster().equals(row.launched().cluster()))
            .toList();
    return AttemptNotes.of(pool, row.id(), gateways);
  }

  private static ExplainExecutionResponse waiting(
      ExecutionRow row, AdmissionQueue.QueuePosition position) {
    return decided(row)
        .addAllCandidates(position.candidates().explained())
        .setQueuePosition(position.position())
        .setWaitingFor(position.waitingFor())
        .build();
  }

  private static ExplainExecutionResponse.Builder decided(ExecutionRow row) {
    LaunchedExecution launched = row.launched();
    ExplainExecutionResponse.Builder response =
        ExplainExecutionResponse.newBuilder()
            .addAllSettings(launched.launch().getSettingsList())
            .addAllCandidates(launched.launch().getCandidatesList())
            .setCluster(launched.cluster())
            .setQueueingBudget(launched.settings().getQueueingBudget())
            .setAcceptedAt(launched.settings().getAcceptedAt())
            .setDeadline(Times.timestamp(launched.deadline()));
    row.admittedAt().map(Times::timestamp).ifPresent(response::setAdmittedAt);
    return response;
  }

  private Uni<ExecutionCreateResponse> created(
      String call, Uni<WorkflowExecutionIdentifier> launch) {
    return spans
        .launching(call, launch)
        .map(id -> ExecutionCreateResponse.newBuilder().setId(id).build());
  }
}
