package turboprop.admin.history.recording;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.database.DatabaseFailures;
import turboprop.runtime.thread.OwnerThread;

/**
 * Makes sure that every record of a batch is either applied or set aside, in order. It retries a
 * batch for as long as an outage lasts. A batch that fails for another reason is split in halves
 * until the bad record is found. Once the thread is stopped no record is set aside, which matters
 * because the shutdown itself causes failures.
 */
record BatchRetrier(
    OwnerThread thread,
    Function<List<ConsumerRecord<String, byte[]>>, Uni<Void>> apply,
    BiFunction<ConsumerRecord<String, byte[]>, Throwable, Uni<Void>> setAside,
    Runnable afterOutage) {
  private static final int MAX_CAUSES = 16;

  /** Completes on the thread, and never fails. */
  Uni<Void> commit(List<ConsumerRecord<String, byte[]>> batch) {
    return retrying(() -> apply.apply(batch), BatchRetrier::isOutage)
        .onFailure()
        .recoverWithUni(failure -> isolate(batch, failure));
  }

  private Uni<Void> isolate(List<ConsumerRecord<String, byte[]>> batch, Throwable failure) {
    if (batch.size() == 1) {
      return retrying(() -> setAside.apply(batch.get(0), failure), any -> true);
    }
    int half = batch.size() / 2;
    return commit(batch.subList(0, half)).chain(() -> commit(batch.subList(half, batch.size())));
  }

  private Uni<Void> retrying(Supplier<Uni<Void>> work, Predicate<Throwable> isOutage) {
    return thread.retryingOutages(isOutage, "record transitions", work, afterOutage);
  }

  static boolean isOutage(Throwable failure) {
    return DatabaseFailures.isFaultOfTheDatabase(failure)
        || Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .anyMatch(BlobStoreUnavailable.class::isInstance);
  }
}
