package turboprop.gateway.runners.agent.client;

import com.google.protobuf.Message;
import flyteidl.admin.CreateTaskRequest;
import flyteidl.admin.CreateTaskResponse;
import flyteidl.admin.DeleteTaskRequest;
import flyteidl.admin.DeleteTaskResponse;
import flyteidl.admin.ExecuteTaskSyncRequest;
import flyteidl.admin.ExecuteTaskSyncResponse;
import flyteidl.admin.GetTaskRequest;
import flyteidl.admin.GetTaskResponse;
import flyteidl.admin.ListAgentsRequest;
import flyteidl.admin.ListAgentsResponse;
import flyteidl.admin.Resource;
import flyteidl.service.AgentMetadataServiceGrpc;
import flyteidl.service.AsyncAgentServiceGrpc;
import flyteidl.service.SyncAgentServiceGrpc;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.netty.channel.EventLoop;
import io.smallrye.mutiny.Uni;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import turboprop.workflow.Protos;

/**
 * The gRPC calls to one deployment. Each is answered on the deployment's thread, fails only with
 * {@link CallFailure}, and is sent once: gRPC's own retries are off, as they could repeat a Create.
 */
public final class AgentChannel {
  /** Agents put whole stack traces in a status, which travels as metadata. */
  private static final int MAX_METADATA_BYTES = 1 << 20;

  /** By default, servers hang up on clients that ping more often than every five minutes. */
  private static final long KEEPALIVE_MINUTES = 6;

  private static final MethodDescriptor<GetTaskRequest, GetTaskResponse> GET =
      deep(AsyncAgentServiceGrpc.getGetTaskMethod(), GetTaskResponse.getDefaultInstance());
  private static final MethodDescriptor<ExecuteTaskSyncRequest, ExecuteTaskSyncResponse> EXECUTE =
      deep(
          SyncAgentServiceGrpc.getExecuteTaskSyncMethod(),
          ExecuteTaskSyncResponse.getDefaultInstance());

  /** Is told each call's status and duration, on the deployment's thread. */
  public interface CallListener {
    void ended(AgentMethod call, Status.Code code, long nanos);
  }

  private final DeploymentSettings settings;
  private final ReplyBudget budget;
  private final CallListener callListener;
  private final ManagedChannel channel;

  /** {@code trusted} holds the roots for TLS. If it is empty, the JVM's are used. */
  public AgentChannel(
      DeploymentSettings settings,
      int maxReplyBytes,
      List<X509Certificate> trusted,
      EventLoop loop,
      CallListener callListener) {
    this.settings = settings;
    this.budget = new ReplyBudget(maxReplyBytes);
    this.callListener = callListener;
    NettyChannelBuilder builder =
        new Dialer(InetAddress::getAllByName)
            .builderFor(settings.endpoint())
            .eventLoopGroup(loop)
            .executor(loop)
            .disableRetry()
            .disableServiceConfigLookUp()
            .defaultServiceConfig(settings.serviceConfig().values())
            .keepAliveTime(KEEPALIVE_MINUTES, TimeUnit.MINUTES)
            .maxInboundMessageSize(maxReplyBytes)
            .maxInboundMetadataSize(MAX_METADATA_BYTES);
    this.channel =
        (settings.insecure() ? builder.usePlaintext() : withTls(builder, trusted)).build();
  }

  public Uni<ListAgentsResponse> list() {
    return unary(
        AgentMethod.LIST,
        AgentMetadataServiceGrpc.getListAgentsMethod(),
        ListAgentsRequest.getDefaultInstance());
  }

  public Uni<CreateTaskResponse> create(CreateTaskRequest request) {
    return unary(AgentMethod.CREATE, AsyncAgentServiceGrpc.getCreateTaskMethod(), request);
  }

  public Uni<Resource> get(GetTaskRequest request) {
    return unary(AgentMethod.GET, GET, request).map(GetTaskResponse::getResource);
  }

  public Uni<DeleteTaskResponse> delete(DeleteTaskRequest request) {
    return unary(AgentMethod.DELETE, AsyncAgentServiceGrpc.getDeleteTaskMethod(), request);
  }

  /** flytekit's server needs the inputs message even when it is empty. */
  public Uni<Resource> execute(CreateTaskRequest request) {
    List<ExecuteTaskSyncRequest> parts =
        List.of(
            ExecuteTaskSyncRequest.newBuilder().setHeader(AgentRequests.header(request)).build(),
            ExecuteTaskSyncRequest.newBuilder().setInputs(request.getInputs()).build());
    return call(AgentMethod.EXECUTE, EXECUTE, parts).map(AgentChannel::assemble);
  }

  /** Makes the next call look the name up and connect afresh, whatever gRPC's own back-off says. */
  public void reconnect() {
    channel.enterIdle();
  }

  public void close() {
    channel.shutdownNow();
  }

  private <Q, R> Uni<R> unary(AgentMethod call, MethodDescriptor<Q, R> method, Q request) {
    return call(call, method, List.of(request)).map(replies -> replies.get(0));
  }

  private <Q, R> Uni<List<R>> call(
      AgentMethod call, MethodDescriptor<Q, R> method, List<Q> requests) {
    return Uni.createFrom()
        .emitter(
            result ->
                new AgentCall<R>(call, budget, callListener, result)
                    .send(channel, method, options(call), requests));
  }

  private CallOptions options(AgentMethod call) {
    Duration timeout = settings.timeout(call);
    return timeout.isZero() ? CallOptions.DEFAULT : CallOptions.DEFAULT.withDeadlineAfter(timeout);
  }

  /** Joins the parts of a sync reply: the header's resource and the streamed outputs. */
  private static Resource assemble(List<ExecuteTaskSyncResponse> parts) {
    Resource.Builder resource =
        parts.stream()
            .filter(ExecuteTaskSyncResponse::hasHeader)
            .reduce((earlier, later) -> later)
            .map(part -> part.getHeader().getResource().toBuilder())
            .orElseThrow(
                () ->
                    new CallFailure(
                        AgentMethod.EXECUTE,
                        Status.INTERNAL.withDescription("the reply has no header"),
                        CallFailure.Reach.ANSWERED));
    for (ExecuteTaskSyncResponse part : parts) {
      if (part.hasOutputs()) {
        resource.getOutputsBuilder().putAllLiterals(part.getOutputs().getLiteralsMap());
      }
    }
    return resource.build();
  }

  private static NettyChannelBuilder withTls(
      NettyChannelBuilder builder, List<X509Certificate> trusted) {
    try {
      return trusted.isEmpty()
          ? builder.useTransportSecurity()
          : builder.sslContext(GrpcSslContexts.forClient().trustManager(trusted).build());
    } catch (SSLException e) {
      throw new UncheckedIOException("Cannot set up TLS for agents", e);
    }
  }

  private static <Q, R extends Message> MethodDescriptor<Q, R> deep(
      MethodDescriptor<Q, R> method, R reply) {
    return method.toBuilder()
        .setResponseMarshaller(ProtoUtils.marshallerWithRecursionLimit(reply, Protos.MAX_DEPTH))
        .build();
  }
}
