package turboprop.admin.launch.launcher;

import flyteidl.core.WorkflowExecutionIdentifier;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.launch.admission.AdmissionQueue;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.store.DeferredTable;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;
import turboprop.admin.store.LaunchedExecution;
import turboprop.v1.ExplainExecutionRequest;
import turboprop.v1.ExplainExecutionResponse;
import turboprop.v1.InstanceStatus;
import turboprop.v1.MutinyTurbopropServiceGrpc.TurbopropServiceImplBase;
import turboprop.workflow.Times;

/** Says how an execution was configured and placed, and what it waits for. */
@Singleton
@Typed(RpcProvider.class)
final class ExplainRpc extends TurbopropServiceImplBase implements RpcProvider {
  private final AdmissionQueue admission;
  private final Clusters clusters;
  private final Pool pool;

  ExplainRpc(AdmissionQueue admission, Clusters clusters, @ReactiveDataSource("admin") Pool pool) {
    this.admission = admission;
    this.clusters = clusters;
    this.pool = pool;
  }

  @Override
  public Uni<ExplainExecutionResponse> explainExecution(ExplainExecutionRequest request) {
    WorkflowExecutionIdentifier id = request.getId();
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
    var gateways = clusters.alive(InstanceStatus.Service.GATEWAY, row.launched().cluster());
    return AttemptNotes.of(pool, row.id(), gateways)
        .invoke(response::addAllNotes)
        .chain(() -> DeferredTable.oldestStall(pool, row.id()))
        .invoke(own -> own.ifPresent(response::addStalls))
        .map(own -> response.addAllStalls(clusters.stallsOf(row.launched().ref().getUid())))
        .map(all -> (row.hasEnded() ? all.clearStalls() : all).build());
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
}
