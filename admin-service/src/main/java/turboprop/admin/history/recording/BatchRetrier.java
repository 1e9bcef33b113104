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
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jboss.logging.Logger;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.database.DatabaseFailures;

/**
 * Makes sure that every record of a batch is either applied or set aside, in order. It retries a
 * batch for as long as an outage lasts. A batch that fails for another reason is split in halves
 * until the bad record is found.
 */
final class BatchRetrier {
  private static final Logger LOG = Logger.getLogger(BatchRetrier.class);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(20);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
  private static final int MAX_CAUSES = 16;

  private final Function<List<ConsumerRecord<String, byte[]>>, Uni<Void>> apply;
  private final BiFunction<ConsumerRecord<String, byte[]>, Throwable, Uni<Void>> setAside;
  private final Runnable afterOutage;
  private volatile boolean stopped;

  BatchRetrier(
      Function<List<ConsumerRecord<String, byte[]>>, Uni<Void>> apply,
      BiFunction<ConsumerRecord<String, byte[]>, Throwable, Uni<Void>> setAside,
      Runnable afterOutage) {
    this.apply = apply;
    this.setAside = setAside;
    this.afterOutage = afterOutage;
  }

  /** Fails only after {@link #stop}. */
  Uni<Void> commit(List<ConsumerRecord<String, byte[]>> batch) {
    return retrying(() -> apply.apply(batch), BatchRetrier::isOutage)
        .onFailure(failure -> !stopped)
        .recoverWithUni(failure -> isolate(batch, failure));
  }

  /** After this call no record is set aside, because the shutdown itself causes failures. */
  void stop() {
    stopped = true;
  }

  private Uni<Void> isolate(List<ConsumerRecord<String, byte[]>> batch, Throwable failure) {
    if (batch.size() == 1) {
      return retrying(() -> setAside.apply(batch.get(0), failure), any -> true);
    }
    int half = batch.size() / 2;
    return commit(batch.subList(0, half)).chain(() -> commit(batch.subList(half, batch.size())));
  }

  private Uni<Void> retrying(Supplier<Uni<? extends Void>> work, Predicate<Throwable> mayPass) {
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

  /** Logs the 2nd, 4th, 8th... failure. A single one is usually a harmless deadlock. */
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
