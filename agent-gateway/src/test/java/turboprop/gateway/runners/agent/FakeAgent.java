package turboprop.gateway.runners.agent;

import com.google.protobuf.ByteString;
import flyteidl.admin.Agent;
import flyteidl.admin.CreateTaskRequest;
import flyteidl.admin.CreateTaskResponse;
import flyteidl.admin.DeleteTaskRequest;
import flyteidl.admin.DeleteTaskResponse;
import flyteidl.admin.ExecuteTaskSyncRequest;
import flyteidl.admin.ExecuteTaskSyncResponse;
import flyteidl.admin.ExecuteTaskSyncResponseHeader;
import flyteidl.admin.GetTaskRequest;
import flyteidl.admin.GetTaskResponse;
import flyteidl.admin.ListAgentsRequest;
import flyteidl.admin.ListAgentsResponse;
import flyteidl.admin.Resource;
import flyteidl.admin.TaskCategory;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskExecution.Phase;
import flyteidl.service.AgentMetadataServiceGrpc;
import flyteidl.service.AsyncAgentServiceGrpc;
import flyteidl.service.SyncAgentServiceGrpc;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import turboprop.workflow.types.Literals;

/** A real gRPC agent on loopback, whose answers a test sets. It keeps its port across restarts. */
final class FakeAgent implements AutoCloseable {
  static final Resource RUNNING = Resource.newBuilder().setPhase(Phase.RUNNING).build();
  static final Resource SUCCEEDED = succeeded(Literals.of(42));

  private static final int FIRST_PORT = 20_000;
  private static final int PORTS = 10_000;
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(PORTS));

  final int port = freePort();
  final Queue<CreateTaskRequest> creates = new ConcurrentLinkedQueue<>();
  final Queue<GetTaskRequest> gets = new ConcurrentLinkedQueue<>();
  final Queue<DeleteTaskRequest> deletes = new ConcurrentLinkedQueue<>();
  final Queue<List<ExecuteTaskSyncRequest>> calls = new ConcurrentLinkedQueue<>();

  volatile Supplier<ListAgentsResponse> onList = failing(Status.UNIMPLEMENTED);
  volatile Supplier<Resource> onGet = () -> SUCCEEDED;
  volatile Supplier<ByteString> onCreate = () -> ByteString.copyFromUtf8("job");
  volatile Runnable onDelete = () -> {};
  volatile Supplier<List<ExecuteTaskSyncResponse>> onCall = () -> List.of(header(SUCCEEDED));

  /** Creates and sync calls are answered once this completes. */
  volatile CompletableFuture<Boolean> gate = CompletableFuture.completedFuture(true);

  /** Whether a sync call ends after its replies. */
  volatile boolean endsCalls = true;

  private @Nullable Server server;

  static Resource succeeded(Literal output) {
    return Resource.newBuilder()
        .setPhase(Phase.SUCCEEDED)
        .setOutputs(LiteralMap.newBuilder().putLiterals("o0", output))
        .build();
  }

  static ExecuteTaskSyncResponse header(Resource resource) {
    return ExecuteTaskSyncResponse.newBuilder()
        .setHeader(ExecuteTaskSyncResponseHeader.newBuilder().setResource(resource))
        .build();
  }

  static <T> Supplier<T> failing(Status status) {
    return () -> {
      throw status.asRuntimeException();
    };
  }

  /** Types whose names end in "call" are sync. */
  FakeAgent listing(String... types) {
    ListAgentsResponse.Builder reply = ListAgentsResponse.newBuilder();
    for (String type : types) {
      reply.addAgents(
          Agent.newBuilder()
              .setIsSync(type.endsWith("call"))
              .addSupportedTaskCategories(TaskCategory.newBuilder().setName(type)));
    }
    ListAgentsResponse built = reply.build();
    onList = () -> built;
    return this;
  }

  FakeAgent start() {
    return start(builder -> builder);
  }

  FakeAgent start(UnaryOperator<NettyServerBuilder> options) {
    try {
      server =
          options
              .apply(
                  NettyServerBuilder.forAddress(
                      new InetSocketAddress(InetAddress.getLoopbackAddress(), port)))
              .addService(new Metadata())
              .addService(new Jobs())
              .addService(new Calls())
              .build()
              .start();
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      if (server != null && !server.shutdownNow().awaitTermination(1, TimeUnit.MINUTES)) {
        throw new IllegalStateException("The agent did not stop");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The answer goes to the caller, also if it fails.
  private <T> void answerThroughGate(StreamObserver<T> caller, Supplier<List<T>> replies) {
    gate.thenRun(() -> answer(caller, replies));
  }

  private static <T> void answer(StreamObserver<T> caller, Supplier<List<T>> replies) {
    try {
      replies.get().forEach(caller::onNext);
      caller.onCompleted();
    } catch (StatusRuntimeException e) {
      caller.onError(e);
    }
  }

  private static <A, T> Supplier<List<T>> one(Supplier<A> source, Function<A, T> reply) {
    return () -> List.of(reply.apply(source.get()));
  }

  /** Below the ports of outgoing connections, so that it stays free while the agent is down. */
  private static int freePort() {
    for (int tries = 0; tries < 1000; tries++) {
      int port = FIRST_PORT + Math.floorMod(NEXT_PORT.incrementAndGet(), PORTS);
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (IOException taken) {
        // On to the next.
      }
    }
    throw new IllegalStateException("Found no free port");
  }

  private final class Metadata extends AgentMetadataServiceGrpc.AgentMetadataServiceImplBase {
    @Override
    public void listAgents(ListAgentsRequest request, StreamObserver<ListAgentsResponse> caller) {
      answer(caller, () -> List.of(onList.get()));
    }
  }

  private final class Jobs extends AsyncAgentServiceGrpc.AsyncAgentServiceImplBase {
    @Override
    public void createTask(CreateTaskRequest request, StreamObserver<CreateTaskResponse> caller) {
      creates.add(request);
      answerThroughGate(
          caller,
          one(onCreate, meta -> CreateTaskResponse.newBuilder().setResourceMeta(meta).build()));
    }

    @Override
    public void getTask(GetTaskRequest request, StreamObserver<GetTaskResponse> caller) {
      gets.add(request);
      answer(caller, one(onGet, job -> GetTaskResponse.newBuilder().setResource(job).build()));
    }

    @Override
    public void deleteTask(DeleteTaskRequest request, StreamObserver<DeleteTaskResponse> caller) {
      deletes.add(request);
      answer(
          caller,
          () -> {
            onDelete.run();
            return List.of(DeleteTaskResponse.getDefaultInstance());
          });
    }
  }

  private final class Calls extends SyncAgentServiceGrpc.SyncAgentServiceImplBase {
    @Override
    public StreamObserver<ExecuteTaskSyncRequest> executeTaskSync(
        StreamObserver<ExecuteTaskSyncResponse> caller) {
      List<ExecuteTaskSyncRequest> parts = new ArrayList<>();
      return new StreamObserver<>() {
        @Override
        public void onNext(ExecuteTaskSyncRequest part) {
          parts.add(part);
        }

        @Override
        public void onError(Throwable cancelled) {}

        @Override
        public void onCompleted() {
          calls.add(parts);
          if (endsCalls) {
            answerThroughGate(caller, onCall);
          } else {
            onCall.get().forEach(caller::onNext);
          }
        }
      };
    }
  }
}
