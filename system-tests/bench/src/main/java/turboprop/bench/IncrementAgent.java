package turboprop.bench;

import flyteidl.admin.Agent;
import flyteidl.admin.CreateRequestHeader;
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
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Turboprop's worker process: a synchronous Flyte agent that adds one, or writes a dynamic graph of
 * such steps. Its argument is its port.
 */
public final class IncrementAgent {
  private IncrementAgent() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    var address =
        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]));
    NettyServerBuilder.forAddress(address)
        .directExecutor()
        .maxInboundMessageSize(Integer.MAX_VALUE)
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
              .addSupportedTaskCategories(TaskCategory.newBuilder().setName(Workflows.TASK_TYPE))
              .addSupportedTaskCategories(
                  TaskCategory.newBuilder().setName(Workflows.DYNAMIC_TASK_TYPE));
      reply.onNext(ListAgentsResponse.newBuilder().addAgents(agent).build());
      reply.onCompleted();
    }
  }

  private static final class Calls extends SyncAgentServiceGrpc.SyncAgentServiceImplBase {
    @Override
    public StreamObserver<ExecuteTaskSyncRequest> executeTaskSync(
        StreamObserver<ExecuteTaskSyncResponse> reply) {
      return new StreamObserver<>() {
        private CreateRequestHeader header = CreateRequestHeader.getDefaultInstance();

        @Override
        public void onNext(ExecuteTaskSyncRequest part) {
          if (part.hasHeader()) {
            header = part.getHeader();
          } else if (header.getTemplate().getType().equals(Workflows.DYNAMIC_TASK_TYPE)) {
            reply.onNext(spread(part.getInputs(), header.getOutputPrefix()));
          } else {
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
      LiteralMap.Builder outputs =
          LiteralMap.newBuilder().putLiterals(Workflows.OUTPUT, Workflows.literal(x + 1));
      return success(Resource.newBuilder().setOutputs(outputs));
    }

    /** A reply without outputs makes the gateway look for files under the output prefix. */
    private static ExecuteTaskSyncResponse spread(LiteralMap inputs, String outputPrefix) {
      byte[] graph = Workflows.graph(inputs.getLiteralsOrThrow(Workflows.INPUT)).toByteArray();
      try {
        Path folder = Files.createDirectories(Path.of(outputPrefix.replaceFirst("^file://", "")));
        Files.write(folder.resolve("futures.pb"), graph);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return success(Resource.newBuilder());
    }

    private static ExecuteTaskSyncResponse success(Resource.Builder result) {
      result.setPhase(TaskExecution.Phase.SUCCEEDED);
      return ExecuteTaskSyncResponse.newBuilder()
          .setHeader(ExecuteTaskSyncResponseHeader.newBuilder().setResource(result))
          .build();
    }
  }
}
