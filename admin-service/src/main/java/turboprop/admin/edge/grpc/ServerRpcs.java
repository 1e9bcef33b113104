package turboprop.admin.edge.grpc;

import flyteidl.admin.GetVersionRequest;
import flyteidl.admin.GetVersionResponse;
import flyteidl.admin.NodeExecutionEventRequest;
import flyteidl.admin.NodeExecutionEventResponse;
import flyteidl.admin.TaskExecutionEventRequest;
import flyteidl.admin.TaskExecutionEventResponse;
import flyteidl.admin.Version;
import flyteidl.admin.WorkflowExecutionEventRequest;
import flyteidl.admin.WorkflowExecutionEventResponse;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.Unsupported;

/** The calls that concern the server itself. */
@Singleton
@Typed(RpcProvider.class)
final class ServerRpcs extends AdminServiceImplBase implements RpcProvider {
  private static final String NO_EVENTS =
      "Turboprop takes no events through its API: its propeller publishes them to the Kafka topic turboprop.transitions";

  private final GetVersionResponse version;

  ServerRpcs(@ConfigProperty(name = "quarkus.application.version") String version) {
    this.version =
        GetVersionResponse.newBuilder()
            .setControlPlaneVersion(
                Version.newBuilder().setBuild("turboprop").setVersion("v" + version))
            .build();
  }

  @Override
  public Uni<GetVersionResponse> getVersion(GetVersionRequest request) {
    return Uni.createFrom().item(version);
  }

  @Override
  public Uni<WorkflowExecutionEventResponse> createWorkflowEvent(
      WorkflowExecutionEventRequest request) {
    throw new Unsupported(NO_EVENTS);
  }

  @Override
  public Uni<NodeExecutionEventResponse> createNodeEvent(NodeExecutionEventRequest request) {
    throw new Unsupported(NO_EVENTS);
  }

  @Override
  public Uni<TaskExecutionEventResponse> createTaskEvent(TaskExecutionEventRequest request) {
    throw new Unsupported(NO_EVENTS);
  }
}
