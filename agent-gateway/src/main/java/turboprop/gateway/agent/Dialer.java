package turboprop.gateway.agent;

import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.UnixDomainSocketAddress;

/** Chooses the transport and the name resolver for an endpoint. */
record Dialer(HostResolver.Lookup lookup) {
  /** The caller must give the builder an NIO event loop. */
  NettyChannelBuilder builderFor(Endpoint endpoint) {
    return endpoint instanceof Endpoint.UnixSocket socket
        ? toSocket(socket)
        : toHost((Endpoint.Host) endpoint);
  }

  @SuppressWarnings("deprecation") // The alternative is a registry that the whole JVM shares.
  private NettyChannelBuilder toHost(Endpoint.Host host) {
    NettyChannelBuilder builder =
        NettyChannelBuilder.forTarget(host.target())
            .channelType(NioSocketChannel.class)
            .defaultLoadBalancingPolicy("round_robin");
    return host.name().contains("_")
        ? builder.nameResolverFactory(HostResolver.factory(host, lookup))
        : builder;
  }

  private static NettyChannelBuilder toSocket(Endpoint.UnixSocket socket) {
    return NettyChannelBuilder.forAddress(UnixDomainSocketAddress.of(socket.path()))
        .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
        .overrideAuthority("localhost")
        // Unsets gRPC's default, about which Netty would warn on every connection.
        .withOption(ChannelOption.SO_KEEPALIVE, null);
  }
}
