package turboprop.admin.history.recording;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.database.DatabaseFailures;

/**
 * Gets every record of a batch either applied or set aside, in order. It waits out whatever is not
 * the records' fault, and halves a batch that fails otherwise until the culprit stands alone.
 */
final class BatchRetrier {
  private static final Logger LOG = Logger.getLogger(BatchRetrier.class);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(20);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
  private static final int MAX_CAUSES = 16;

  private final Function<List<Arrival>, Uni<Void>> apply;
  private final BiFunction<Arrival, Throwable, Uni<Void>> setAside;
  private final Runnable afterOutage;
  private volatile boolean stopped;

  BatchRetrier(
      Function<List<Arrival>, Uni<Void>> apply,
      BiFunction<Arrival, Throwable, Uni<Void>> setAside,
      Runnable afterOutage) {
    this.apply = apply;
    this.setAside = setAside;
    this.afterOutage = afterOutage;
  }

  /** Fails only after {@link #stop}. */
  Uni<Void> commit(List<Arrival> batch) {
    return waitingOut(() -> apply.apply(batch), BatchRetrier::isOutage)
        .onFailure(failure -> !stopped)
        .recoverWithUni(failure -> isolate(batch, failure));
  }

  /** What fails while the service stops says nothing about the records. */
  void stop() {
    stopped = true;
  }

  private Uni<Void> isolate(List<Arrival> batch, Throwable failure) {
    if (batch.size() == 1) {
      return waitingOut(() -> setAside.apply(batch.get(0), failure), any -> true);
    }
    int half = batch.size() / 2;
    return commit(batch.subList(0, half)).chain(() -> commit(batch.subList(half, batch.size())));
  }

  private Uni<Void> waitingOut(Supplier<Uni<? extends Void>> work, Predicate<Throwable> mayPass) {
    AtomicInteger failures = new AtomicInteger();
    return Uni.createFrom()
        .deferred(work)
        .onFailure(failure -> !stopped && mayPass.test(failure) && noted(failure, failures))
        .retry()
        .withBackOff(FIRST_PAUSE, LONGEST_PAUSE)
        .indefinitely()
        .invoke(
            () -> {
              if (failures.get() > 0) {
                afterOutage.run();
              }
            });
  }

  /** One failure is usually a deadlock and not worth a line. After that, lines grow rarer. */
  private static boolean noted(Throwable failure, AtomicInteger failures) {
    int count = failures.incrementAndGet();
    if (count > 1 && Integer.bitCount(count) == 1) {
      LOG.warnf("Cannot record transitions, and will keep trying: %s", failure);
    }
    return true;
  }

  static boolean isOutage(Throwable failure) {
    return DatabaseFailures.isFaultOfTheDatabase(failure)
        || Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .anyMatch(BlobStoreUnavailable.class::isInstance);
  }
}
