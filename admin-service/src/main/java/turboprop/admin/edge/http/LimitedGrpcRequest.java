package turboprop.admin.edge.http;

import static turboprop.admin.edge.http.GrpcMessageBuffer.PREFIX_BYTES;

import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.impl.HttpServerRequestInternal;
import io.vertx.core.http.impl.HttpServerRequestWrapper;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.api.MessageParser;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.runtime.config.HeapLimits;

/**
 * A gRPC request that is measured as it arrives. The gRPC server holds each message until it is
 * whole, and knows neither who sends it nor how many others are arriving.
 */
final class LimitedGrpcRequest extends HttpServerRequestWrapper {
  private static final Duration TIME_TO_SEND = Duration.ofMinutes(2);
  private static final Duration ANONYMOUS_TIME_TO_SEND = Duration.ofSeconds(10);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(10);

  private final Vertx vertx;
  private final RequestMemory.Share share;
  private final GrpcMessageBuffer messages = new GrpcMessageBuffer();
  private int limit = HeapLimits.REQUEST_BYTES;
  private long received;
  private boolean watched;
  private boolean refused;

  LimitedGrpcRequest(Vertx vertx, HttpServerRequest request, RequestMemory memory) {
    super((HttpServerRequestInternal) request);
    this.vertx = vertx;
    this.share = memory.new Share();
  }

  /** Applies tighter limits, for the few calls that need no token. */
  void limitAsAnonymous() {
    limit = RequestMemory.SMALL_BYTES;
    watch(ANONYMOUS_TIME_TO_SEND);
  }

  @Override
  public HttpServerRequest handler(@Nullable Handler<Buffer> next) {
    delegate.handler(
        next == null
            ? null
            : unlessRefused(this::measure, part -> messages.add(part).ifPresent(next::handle)));
    return this;
  }

  @Override
  public HttpServerRequest endHandler(@Nullable Handler<Void> next) {
    delegate.endHandler(next == null ? null : unlessRefused(end -> {}, next));
    return this;
  }

  private <T> Handler<T> unlessRefused(Handler<T> check, Handler<T> next) {
    return event -> {
      if (!refused) {
        check.handle(event);
      }
      if (!refused) {
        next.handle(event);
      }
    };
  }

  private void measure(Buffer part) {
    long announced = received == 0 && part.length() >= PREFIX_BYTES ? part.getUnsignedInt(1) : 0;
    received += part.length();
    long size = received - PREFIX_BYTES;
    if (Math.max(announced, size) > limit) {
      refuse(MessageParser.tooLarge(limit));
    } else if (isOver() || !share.growTo(size)) {
      refuse(RequestMemory.full());
    } else if (size > RequestMemory.SMALL_BYTES && !watched) {
      watch(TIME_TO_SEND);
    }
  }

  /** Polls for the call's end, because the gRPC server replaces the response's end handlers. */
  private void watch(Duration timeToSend) {
    watched = true;
    long deadline = System.nanoTime() + timeToSend.toNanos();
    vertx.setPeriodic(
        POLL_INTERVAL.toMillis(),
        timer -> {
          if (isOver()) {
            vertx.cancelTimer(timer);
            share.release();
          } else if (!isEnded() && System.nanoTime() - deadline > 0) {
            String late = "Cannot read the request: it took over %d s to arrive";
            refuse(new ResourceExhausted(late.formatted(timeToSend.toSeconds())));
          }
        });
  }

  private boolean isOver() {
    return response().ended() || response().closed();
  }

  /** The stream is reset, so that neither side goes on holding what was sent. */
  private void refuse(ResourceExhausted reason) {
    refused = true;
    messages.clear();
    share.release();
    if (!isOver() && !response().headWritten()) {
      ErrorResponses.send(delegate, reason);
    }
    response().reset();
  }
}
