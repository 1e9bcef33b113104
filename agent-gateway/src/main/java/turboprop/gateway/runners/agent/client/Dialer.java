package turboprop.gateway.runners.agent.client;

import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.UnixDomainSocketAddress;

/** Chooses the transport and the name resolver for an endpoint. */
public record Dialer(HostResolver.Lookup lookup) {
  /** The caller must give the builder an NIO event loop. */
  public NettyChannelBuilder builderFor(AgentEndpoint endpoint) {
    return endpoint instanceof AgentEndpoint.UnixSocket socket
        ? toSocket(socket)
        : toHost((AgentEndpoint.Host) endpoint);
  }

  @SuppressWarnings("deprecation") // The alternative is a registry that the whole JVM shares.
  private NettyChannelBuilder toHost(AgentEndpoint.Host host) {
    NettyChannelBuilder builder =
        NettyChannelBuilder.forTarget(host.target())
            .channelType(NioSocketChannel.class)
            .defaultLoadBalancingPolicy("round_robin");
    return host.name().contains("_")
        ? builder.nameResolverFactory(HostResolver.factory(host, lookup))
        : builder;
  }

  private static NettyChannelBuilder toSocket(AgentEndpoint.UnixSocket socket) {
    return NettyChannelBuilder.forAddress(UnixDomainSocketAddress.of(socket.path()))
        .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
        .overrideAuthority("localhost")
        // Unsets gRPC's default, about which Netty would warn on every connection.
        .withOption(ChannelOption.SO_KEEPALIVE, null);
  }
}
