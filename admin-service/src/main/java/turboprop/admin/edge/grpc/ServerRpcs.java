package turboprop.admin.edge.grpc;

import com.google.protobuf.Message;
import flyteidl.admin.GetVersionResponse;
import flyteidl.admin.Version;
import flyteidl.service.AdminServiceGrpc;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.api.Rpcs;
import turboprop.admin.base.error.Unsupported;

/** The calls that concern the server itself. */
@Singleton
final class ServerRpcs implements RpcProvider {
  private final GetVersionResponse version;

  ServerRpcs(@ConfigProperty(name = "quarkus.application.version") String version) {
    this.version =
        GetVersionResponse.newBuilder()
            .setControlPlaneVersion(
                Version.newBuilder().setBuild("turboprop").setVersion("v" + version))
            .build();
  }

  @Override
  public void register(Rpcs rpcs) {
    rpcs.unary(
        AdminServiceGrpc.getGetVersionMethod(),
        (request, caller) -> Uni.createFrom().item(version));
    rpcs.unary(AdminServiceGrpc.getCreateWorkflowEventMethod(), (request, caller) -> noEvents());
    rpcs.unary(AdminServiceGrpc.getCreateNodeEventMethod(), (request, caller) -> noEvents());
    rpcs.unary(AdminServiceGrpc.getCreateTaskEventMethod(), (request, caller) -> noEvents());
  }

  private static <R extends Message> Uni<R> noEvents() {
    return Uni.createFrom()
        .failure(
            new Unsupported(
                "Turboprop takes no events through its API: its propeller publishes them to the"
                    + " Kafka topic turboprop.transitions"));
  }
}
