package turboprop.runtime.database;

import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.vertx.sqlclient.impl.command.CommandBase;
import io.vertx.sqlclient.impl.command.CommandResponse;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Tells a {@link WatchedSession} what happens on the channel of a Vert.x connection: bytes below
 * the driver's codec, and commands above it. It runs on the channel's event loop.
 */
final class SessionChannel {
  private static final Logger LOG = Logger.getLogger(SessionChannel.class);

  /** What Vert.x calls the last handler of its pipelines. */
  private static final String DRIVER = "handler";

  final WatchedSession session = new WatchedSession(this::disconnect);
  private volatile @Nullable Channel channel;
  private long upload;

  /** Starts watching the channel. The login counts as a call. */
  void attach(Channel connected, Duration tick, Runnable onTick) {
    channel = connected;
    session.callStarted();
    connected.pipeline().addFirst(new ByteTracker());
    Future<?> ticks =
        connected
            .eventLoop()
            .scheduleWithFixedDelay(
                () -> {
                  session.tick();
                  noteUpload(connected);
                  onTick.run();
                },
                tick.toMillis(),
                tick.toMillis(),
                TimeUnit.MILLISECONDS);
    onClose(() -> ticks.cancel(false));
  }

  void loggedIn() {
    session.callEnded();
    if (channel != null) {
      channel.pipeline().addBefore(DRIVER, "calls", new CallTracker());
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It is the future that was listened to.
  void onClose(Runnable action) {
    if (channel != null) {
      channel.closeFuture().addListener(closed -> action.run());
    }
  }

  /** Bypasses the driver's codec, which would send a Terminate message and wait for the server. */
  @SuppressWarnings("FutureReturnValueIgnored") // The driver fails the calls in flight.
  private void disconnect() {
    ChannelHandlerContext first = channel == null ? null : channel.pipeline().firstContext();
    if (first != null) {
      first.close();
    }
  }

  /** Counts an upload as progress, because a server that is still receiving it looks idle. */
  private void noteUpload(Channel connected) {
    ChannelOutboundBuffer unsent = connected.unsafe().outboundBuffer();
    long left = unsent == null ? 0 : unsent.totalPendingWriteBytes() - unsent.currentProgress();
    if (left < upload) {
      session.progressed();
    }
    upload = left;
  }

  private final class ByteTracker extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      session.progressed();
      context.fireChannelRead(bytes);
    }

    /** Whatever TCP or TLS throws, callers see a closed connection. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      LOG.debug("A connection to PostgreSQL has failed", cause);
      context.executor().execute(SessionChannel.this::disconnect);
    }
  }

  private final class CallTracker extends ChannelDuplexHandler {
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is the promise that was given.
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
      if (message instanceof CommandBase) {
        session.callStarted();
      }
      context.write(message, promise);
    }

    /** A connection to a standby is dropped, since the next one may reach the primary. */
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (message instanceof CommandResponse<?> response) {
        session.callEnded();
        Throwable failure = response.toAsyncResult().cause();
        if (failure != null && DatabaseFailures.hasState(failure, DatabaseFailures.READ_ONLY)) {
          session.disconnect();
        }
      }
      context.fireChannelRead(message);
    }
  }
}
