package turboprop.admin.edge.rest;

import com.google.protobuf.Message;
import io.smallrye.mutiny.Multi;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.ErrorStatuses;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.edge.http.ErrorResponses;

/**
 * One stream of server-sent events. It asks for a message only when the connection can take one,
 * and messages that are ready together share a write. All state belongs to the call's event loop.
 */
final class EventStream {
  /** The headers wait this long for a first message, so that an early failure is an HTTP error. */
  private static final Duration FIRST_KEEP_ALIVE = Duration.ofSeconds(5);

  private static final Duration KEEP_ALIVE = Duration.ofSeconds(15);
  private static final int WRITE_BYTES = 32 * 1024;

  private final Context context = Vertx.currentContext();
  private final RoutingContext exchange;
  private final HttpServerResponse response;
  private final String action;
  private final Caller caller;
  private final BodyConverter converter;

  private Flow.@Nullable Subscription replies;
  private Buffer unsent = Buffer.buffer();
  private long received;
  private long timer;
  private boolean awaitingReply;
  private boolean converting;
  private @Nullable Runnable ending;
  private boolean over;

  EventStream(RoutingContext exchange, String action, Caller caller, BodyConverter converter) {
    this.exchange = exchange;
    this.response = exchange.response();
    this.action = action;
    this.caller = caller;
    this.converter = converter;
  }

  void send(Multi<? extends Message> source) {
    if (response.closed()) {
      return;
    }
    timer =
        context
            .owner()
            .setPeriodic(FIRST_KEEP_ALIVE.toMillis(), KEEP_ALIVE.toMillis(), id -> keepAlive());
    exchange.addEndHandler(outcome -> stop());
    response.drainHandler(drained -> later(this::requestReply));
    source
        .subscribe()
        .with(
            this::onSubscribe,
            reply -> later(() -> onItem(reply)),
            failure -> later(() -> afterLastItem(() -> fail(failure))),
            () -> later(() -> afterLastItem(this::complete)));
  }

  private void onSubscribe(Flow.Subscription subscription) {
    context.runOnContext(
        ignored -> {
          replies = subscription;
          if (over) {
            subscription.cancel();
          } else {
            requestReply();
          }
        });
  }

  private void requestReply() {
    if (replies == null || awaitingReply || response.writeQueueFull()) {
      return;
    }
    awaitingReply = true;
    long before = received;
    replies.request(1);
    // If a message was ready, it is queued ahead of this step. Otherwise write what has gathered.
    later(
        () -> {
          if (received == before) {
            flush();
          }
        });
  }

  private void onItem(Message reply) {
    received++;
    converting = true;
    converter
        .convert(reply.getSerializedSize(), () -> BodyEncoding.JSON.write(reply))
        .onComplete(json -> append(reply, json), this::fail);
  }

  private void append(Message reply, byte[] json) {
    converting = false;
    if (over) {
      return;
    }
    EventIds.of(reply).ifPresent(id -> unsent.appendString("id: " + id + "\n"));
    unsent.appendString("data: ").appendBytes(json).appendString("\n\n");
    if (ending != null) {
      ending.run();
      return;
    }
    if (unsent.length() >= WRITE_BYTES) {
      flush();
    }
    awaitingReply = false;
    requestReply();
  }

  private void afterLastItem(Runnable end) {
    if (converting) {
      ending = end;
    } else {
      end.run();
    }
  }

  private void keepAlive() {
    try {
      caller.requireUnexpired();
    } catch (Unauthenticated expired) {
      fail(expired);
      return;
    }
    if (!response.writeQueueFull()) {
      unsent.appendString(": keep-alive\n\n");
      flush();
    }
  }

  private void complete() {
    unsent.appendString("event: end\ndata: {}\n\n");
    finish();
  }

  private void fail(Throwable failure) {
    if (over) {
      return;
    }
    if (received == 0 && !response.headWritten()) {
      stop();
      ErrorResponses.send(exchange.request(), ErrorStatuses.of(action, failure));
      return;
    }
    byte[] error = ErrorResponses.json(ErrorStatuses.of(action, failure));
    unsent.appendString("event: error\ndata: ").appendBytes(error).appendString("\n\n");
    finish();
  }

  private void finish() {
    flush();
    stop();
    response.end();
  }

  private void flush() {
    if (unsent.length() == 0) {
      return;
    }
    if (!response.headWritten()) {
      response
          .setChunked(true)
          .putHeader(HttpHeaders.CONTENT_TYPE, "text/event-stream")
          .putHeader("X-Accel-Buffering", "no");
    }
    response.write(unsent);
    unsent = Buffer.buffer();
  }

  private void stop() {
    over = true;
    context.owner().cancelTimer(timer);
    if (replies != null) {
      replies.cancel();
    }
  }

  /** Always queues, which keeps signals in order and a synchronous source off the stack. */
  private void later(Runnable step) {
    context.runOnContext(
        ignored -> {
          if (!over) {
            step.run();
          }
        });
  }
}
