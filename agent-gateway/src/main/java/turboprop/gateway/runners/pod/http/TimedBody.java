package turboprop.gateway.runners.pod.http;

import java.net.http.HttpResponse.BodySubscriber;
import java.net.http.HttpTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;

/** Ends a response that stops in the middle. The JDK's own timeout ends with the headers. */
final class TimedBody<T> implements BodySubscriber<T> {
  private final BodySubscriber<T> body;
  private final IdleTimer timer;
  private final Runnable onSilence;

  TimedBody(BodySubscriber<T> body, Duration timeout, Runnable onSilence) {
    this.body = body;
    this.timer = new IdleTimer(timeout);
    this.onSilence = onSilence;
  }

  @Override
  public CompletionStage<T> getBody() {
    return body.getBody();
  }

  @Override
  public void onSubscribe(Flow.Subscription subscription) {
    timer.start(
        () -> {},
        () -> {
          onSilence.run();
          body.onError(new HttpTimeoutException("the response stopped in the middle"));
          subscription.cancel();
        });
    body.onSubscribe(subscription);
  }

  @Override
  public void onNext(List<ByteBuffer> bytes) {
    timer.heard();
    body.onNext(bytes);
  }

  @Override
  public void onError(Throwable cause) {
    timer.stop();
    body.onError(cause);
  }

  @Override
  public void onComplete() {
    timer.stop();
    body.onComplete();
  }
}
