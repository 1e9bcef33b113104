package turboprop.admin.edge.grpc;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.UNIMPLEMENTED;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;

import flyteidl.admin.GetVersionRequest;
import flyteidl.admin.NodeExecutionEventRequest;
import flyteidl.admin.ProjectGetRequest;
import flyteidl.service.AdminServiceGrpc;
import flyteidl.service.DataProxyServiceGrpc;
import flyteidl.service.SignalServiceGrpc;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.v1.TurbopropServiceGrpc;

@QuarkusTest
class ApiTest {
  @Inject AdminClient client;

  @Test
  void everyMethodAnswersAnEmptyRequestAndOnlyEventsAreUnimplemented() {
    var services =
        List.of(
            AdminServiceGrpc.getServiceDescriptor(),
            DataProxyServiceGrpc.getServiceDescriptor(),
            SignalServiceGrpc.getServiceDescriptor(),
            TurbopropServiceGrpc.getServiceDescriptor());
    var answerable = Set.of(Status.Code.OK, INVALID_ARGUMENT, NOT_FOUND);

    List<String> others = new ArrayList<>();
    for (var service : services) {
      for (var method : service.getMethods()) {
        var code = callEmpty(method);
        if (!answerable.contains(code)) {
          others.add(method.getBareMethodName() + " " + code);
        }
      }
    }

    assertThat(others)
        .containsExactly(
            "CreateWorkflowEvent UNIMPLEMENTED",
            "CreateNodeEvent UNIMPLEMENTED",
            "CreateTaskEvent UNIMPLEMENTED");
    refused(
            UNIMPLEMENTED,
            () -> client.admin().createNodeEvent(NodeExecutionEventRequest.getDefaultInstance()))
        .contains("Kafka");
  }

  @Test
  void theVersionIsTheBuilds() {
    assertThat(
            client
                .admin()
                .getVersion(GetVersionRequest.getDefaultInstance())
                .getControlPlaneVersion()
                .getVersion())
        .matches("v\\d+\\.\\d+\\.\\d+.*");
  }

  @Test
  void aMessageWithAnyCharactersReachesTheClient() {
    String id = "a+b %41 é\n";
    refused(
            NOT_FOUND,
            () -> client.admin().getProject(ProjectGetRequest.newBuilder().setId(id).build()))
        .isEqualTo("There is no project '" + id + "'");
  }

  @Test
  void aLongMessageIsCutToWhatAClientAccepts() {
    var request = ProjectGetRequest.newBuilder().setId("€ ".repeat(50_000)).build();
    refused(NOT_FOUND, () -> client.admin().getProject(request)).endsWith("more characters)");
  }

  private <Q, R> Status.Code callEmpty(MethodDescriptor<Q, R> method) {
    Q empty =
        ((MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller())
            .getMessagePrototype();
    try {
      var options = CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.MINUTES);
      ClientCalls.blockingServerStreamingCall(client.channel(), method, options, empty)
          .forEachRemaining(reply -> {});
      return Status.Code.OK;
    } catch (StatusRuntimeException e) {
      return e.getStatus().getCode();
    }
  }
}
