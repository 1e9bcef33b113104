package turboprop.runtime.health;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;

/**
 * A readiness check that sends a server one request at a time, on demand. The check returns quickly
 * even if the server hangs: it reports the last result until the request has timed out.
 */
public final class Probe implements HealthCheck {
  public static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final long WAIT_MILLIS = 500;

  private final String name;
  private final Supplier<Uni<?>> question;
  private CompletableFuture<Boolean> asking = CompletableFuture.completedFuture(true);

  /** Completes with the request, or after a short wait. Concurrent checks share this wait. */
  private volatile CompletableFuture<Boolean> briefly = asking;

  private volatile Optional<String> trouble = Optional.empty();

  public Probe(String name, Supplier<Uni<?>> question) {
    this.name = name;
    this.question = question;
  }

  public String name() {
    return name;
  }

  /** The response is public, so it names the kind of failure and leaves out its message. */
  @Override
  public HealthCheckResponse call() {
    var unused = ask();
    briefly.join();
    var response = HealthCheckResponse.named(name);
    return trouble
        .map(cause -> response.down().withData("cause", cause))
        .orElseGet(response::up)
        .build();
  }

  /** Whether the server answers within {@link #TIMEOUT}. It never fails. */
  public synchronized CompletableFuture<Boolean> ask() {
    if (asking.isDone()) {
      asking =
          Uni.createFrom()
              .<Object>deferred(question)
              .ifNoItem()
              .after(TIMEOUT)
              .fail()
              .map(answer -> Optional.<String>empty())
              .onFailure()
              .recoverWithItem(cause -> Optional.of(cause.getClass().getSimpleName()))
              .invoke(result -> trouble = result)
              .map(Optional::isEmpty)
              .subscribeAsCompletionStage();
      briefly = asking.copy().completeOnTimeout(false, WAIT_MILLIS, TimeUnit.MILLISECONDS);
    }
    return asking.copy();
  }
}
