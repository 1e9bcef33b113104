package turboprop.admin.edge.rest;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.admin.edge.http.RequestMemory;
import turboprop.runtime.config.HeapLimits;

/** Collects one request body, within its own limit and the memory that all requests share. */
final class BodyReader {
  private static final int MAX_BYTES = Math.min(32 * HeapLimits.MIB, HeapLimits.REQUEST_BYTES);
  private static final Duration TIME_TO_SEND = Duration.ofMinutes(2);

  private final Promise<byte[]> whole = Promise.promise();
  private final RequestMemory.Share share;
  private Buffer received = Buffer.buffer();

  private BodyReader(RequestMemory memory) {
    this.share = memory.new Share();
  }

  static Future<byte[]> read(RoutingContext context, RequestMemory memory) {
    HttpServerRequest request = context.request();
    String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
    if (length != null && length.matches("[0-9]{1,18}") && Long.parseLong(length) > MAX_BYTES) {
      return Future.failedFuture(tooLarge());
    }
    if (request.isEnded()) {
      return Future.succeededFuture(new byte[0]);
    }
    if ("100-continue".equalsIgnoreCase(request.getHeader(HttpHeaders.EXPECT))) {
      request.response().writeContinue();
    }
    return new BodyReader(memory).start(context);
  }

  private static ResourceExhausted tooLarge() {
    return new ResourceExhausted(
        "Cannot read the request: its body is over %d MiB".formatted(MAX_BYTES / HeapLimits.MIB));
  }

  /** After a refusal the rest is dropped: many clients see no reply until they have sent it. */
  private Future<byte[]> start(RoutingContext context) {
    long timer = context.vertx().setTimer(TIME_TO_SEND.toMillis(), id -> whole.tryFail(late()));
    context.addEndHandler(
        outcome -> {
          whole.tryFail(late());
          share.release();
        });
    context
        .request()
        .handler(this::append)
        .exceptionHandler(failure -> whole.tryFail(late()))
        .endHandler(end -> whole.tryComplete(received.getBytes()))
        .resume();
    return whole
        .future()
        .andThen(
            outcome -> {
              context.vertx().cancelTimer(timer);
              received = Buffer.buffer();
            });
  }

  private void append(Buffer part) {
    if (whole.future().isComplete()) {
      return;
    }
    if (received.length() + part.length() > MAX_BYTES) {
      whole.fail(tooLarge());
    } else if (!share.growTo((long) received.length() + part.length())) {
      whole.fail(RequestMemory.full());
    } else {
      received.appendBuffer(part);
    }
  }

  private static InvalidRequest late() {
    return new InvalidRequest(
        "Cannot read the request: its body broke off, or took over %d s to arrive"
            .formatted(TIME_TO_SEND.toSeconds()));
  }
}
