package turboprop.gateway.runners.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import flyteidl.admin.ListAgentsRequest;
import flyteidl.service.AgentMetadataServiceGrpc;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import java.net.InetAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.runners.agent.client.AgentEndpoint;
import turboprop.gateway.runners.agent.client.Dialer;
import turboprop.gateway.runners.agent.client.HostResolver;
import turboprop.v1.AgentDeployment;

/** Agents at the endpoints that gRPC does not reach by itself. */
class EndpointsTest extends AgentStory {
  private final RunnerLoop loop = new RunnerLoop("test");

  @AfterEach
  void closeLoop() {
    loop.close();
  }

  @Test
  void anAgentOnAUnixSocketIsUsedOnceItListens() {
    Path socket = folder.resolve("s");
    subjectEndpoint = "unix://" + socket;
    startGateway();
    awaitSubject(AgentDeployment.State.UNREACHABLE);
    subject.start(
        tcp ->
            NettyServerBuilder.forAddress(UnixDomainSocketAddress.of(socket))
                .channelType(NioServerDomainSocketChannel.class)
                .bossEventLoopGroup(loop.netty())
                .workerEventLoopGroup(loop.netty()));

    assertThat(launch("job").output()).isEqualTo(42);
    assertThat(launch("call").output()).isEqualTo(42);
    subject.close();
  }

  @Test
  void aNameWithAnUnderscoreIsUsedOnceItResolves() {
    startAll();
    Set<String> known = ConcurrentHashMap.newKeySet();
    HostResolver.Lookup lookup =
        name -> {
          if (!known.contains(name)) {
            throw new UnknownHostException(name);
          }
          return new InetAddress[] {InetAddress.getLoopbackAddress()};
        };
    ManagedChannel channel =
        new Dialer(lookup)
            .builderFor(AgentEndpoint.parse("my_agent:" + subject.port))
            .eventLoopGroup(loop.netty())
            .usePlaintext()
            .build();
    try {
      var agent =
          AgentMetadataServiceGrpc.newBlockingStub(channel).withDeadlineAfter(1, TimeUnit.MINUTES);
      ListAgentsRequest request = ListAgentsRequest.getDefaultInstance();
      assertThatThrownBy(() -> agent.listAgents(request))
          .hasMessage("UNAVAILABLE: Cannot resolve my_agent");
      known.add("my_agent");
      assertThat(agent.withWaitForReady().listAgents(request).getAgentsList()).hasSize(2);
    } finally {
      channel.shutdownNow();
    }
  }
}
