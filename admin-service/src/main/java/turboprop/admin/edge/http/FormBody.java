package turboprop.admin.edge.http;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import turboprop.admin.base.error.InvalidRequest;

/** Reads the small body that a caller without a token may send. */
public final class FormBody {
  private static final int MAX_BYTES = 8192;
  private static final Duration TIME_TO_SEND = Duration.ofSeconds(10);

  private FormBody() {}

  /** Call it from the route's handler. After a refusal, the rest of the body is dropped. */
  public static Uni<String> read(RoutingContext exchange) {
    if (exchange.request().isEnded()) {
      return Uni.createFrom().item("");
    }
    Promise<String> whole = Promise.promise();
    Buffer received = Buffer.buffer();
    long timer = exchange.vertx().setTimer(TIME_TO_SEND.toMillis(), id -> whole.tryFail(refusal()));
    whole.future().onComplete(outcome -> exchange.vertx().cancelTimer(timer));
    exchange
        .request()
        .handler(
            part -> {
              if (received.length() + part.length() <= MAX_BYTES) {
                received.appendBuffer(part);
              } else if (!whole.future().isComplete()) {
                whole.fail(refusal());
              }
            })
        .exceptionHandler(failure -> whole.tryFail(refusal()))
        .endHandler(end -> whole.tryComplete(received.toString()))
        .resume();
    return Uni.createFrom().completionStage(whole.future().toCompletionStage());
  }

  private static InvalidRequest refusal() {
    return new InvalidRequest(
        "The form must arrive within %d s, and take at most %d bytes"
            .formatted(TIME_TO_SEND.toSeconds(), MAX_BYTES));
  }
}
