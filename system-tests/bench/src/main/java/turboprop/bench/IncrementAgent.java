package turboprop.bench;

import flyteidl.admin.Agent;
import flyteidl.admin.ExecuteTaskSyncRequest;
import flyteidl.admin.ExecuteTaskSyncResponse;
import flyteidl.admin.ExecuteTaskSyncResponseHeader;
import flyteidl.admin.ListAgentsRequest;
import flyteidl.admin.ListAgentsResponse;
import flyteidl.admin.Resource;
import flyteidl.admin.TaskCategory;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskExecution;
import flyteidl.service.AgentMetadataServiceGrpc;
import flyteidl.service.SyncAgentServiceGrpc;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * Turboprop's worker process: a synchronous Flyte agent that adds one. Its argument is its port.
 */
public final class IncrementAgent {
  private IncrementAgent() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    var address =
        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]));
    NettyServerBuilder.forAddress(address)
        .directExecutor()
        .addService(new Listing())
        .addService(new Calls())
        .build()
        .start()
        .awaitTermination();
  }

  private static final class Listing extends AgentMetadataServiceGrpc.AgentMetadataServiceImplBase {
    @Override
    public void listAgents(ListAgentsRequest request, StreamObserver<ListAgentsResponse> reply) {
      Agent.Builder agent =
          Agent.newBuilder()
              .setName("Increment")
              .setIsSync(true)
              .addSupportedTaskCategories(TaskCategory.newBuilder().setName(Workflows.TASK_TYPE));
      reply.onNext(ListAgentsResponse.newBuilder().addAgents(agent).build());
      reply.onCompleted();
    }
  }

  private static final class Calls extends SyncAgentServiceGrpc.SyncAgentServiceImplBase {
    @Override
    public StreamObserver<ExecuteTaskSyncRequest> executeTaskSync(
        StreamObserver<ExecuteTaskSyncResponse> reply) {
      return new StreamObserver<>() {
        @Override
        public void onNext(ExecuteTaskSyncRequest part) {
          if (part.hasInputs()) {
            reply.onNext(increment(part.getInputs()));
          }
        }

        @Override
        public void onError(Throwable cause) {}

        @Override
        public void onCompleted() {
          reply.onCompleted();
        }
      };
    }

    private static ExecuteTaskSyncResponse increment(LiteralMap inputs) {
      int x = Workflows.number(inputs.getLiteralsOrThrow(Workflows.INPUT));
      Resource.Builder result =
          Resource.newBuilder()
              .setPhase(TaskExecution.Phase.SUCCEEDED)
              .setOutputs(
                  LiteralMap.newBuilder().putLiterals(Workflows.OUTPUT, Workflows.literal(x + 1)));
      return ExecuteTaskSyncResponse.newBuilder()
          .setHeader(ExecuteTaskSyncResponseHeader.newBuilder().setResource(result))
          .build();
    }
  }
}
