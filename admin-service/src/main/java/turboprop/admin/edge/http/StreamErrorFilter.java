package turboprop.admin.edge.http;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http2.Http2Exception;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;

/**
 * Keeps one cancelled call from ending the others on its connection. When a reply crosses the
 * client's cancellation, Netty resets that stream and reports the failed write, and Vert.x answers
 * any such report by closing the connection.
 */
public final class StreamErrorFilter extends ChannelInboundHandlerAdapter {
  private static final String NAME = StreamErrorFilter.class.getName();

  private StreamErrorFilter() {}

  public static void protect(HttpConnection connection) {
    if (connection instanceof ConnectionBase netty) {
      ChannelPipeline pipeline = netty.channel().pipeline();
      if (pipeline.get(NAME) == null) {
        pipeline.addFirst(NAME, new StreamErrorFilter());
      }
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    boolean streamIsGone =
        cause instanceof Http2Exception.StreamException
            || String.valueOf(cause.getMessage()).startsWith("Stream no longer exists");
    if (!streamIsGone) {
      context.fireExceptionCaught(cause);
    }
  }
}
