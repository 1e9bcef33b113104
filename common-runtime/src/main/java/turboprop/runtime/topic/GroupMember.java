package turboprop.runtime.topic;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.jboss.logging.Logger;

/**
 * Takes a consumer out of its group and back in. Kafka refuses to poll without a subscription, so
 * the polling thread waits meanwhile.
 */
final class GroupMember {
  private static final Logger LOG = Logger.getLogger(GroupMember.class);

  private final Consumer<?, ?> consumer;
  private final Executor pollingThread;
  private final ConsumerRebalanceListener listener;
  private final Runnable afterLeaving;
  private volatile CompletableFuture<Void> mayReturn = CompletableFuture.completedFuture(null);

  /** {@code afterLeaving} removes a static member from the group, which unsubscribing does not. */
  GroupMember(
      Consumer<?, ?> consumer,
      Executor pollingThread,
      ConsumerRebalanceListener listener,
      Runnable afterLeaving) {
    this.consumer = consumer;
    this.pollingThread = pollingThread;
    this.listener = listener;
    this.afterLeaving = afterLeaving;
  }

  /** Stays out until {@link #comeBack}, then runs {@code beforeJoining} on the polling thread. */
  void leave(Runnable beforeJoining) {
    CompletableFuture<Void> absence = new CompletableFuture<>();
    mayReturn = absence;
    pollingThread.execute(() -> stayOut(absence, beforeJoining));
  }

  void comeBack() {
    mayReturn.complete(null);
  }

  boolean isOut() {
    return !mayReturn.isDone();
  }

  /** Leaves and joins at once, so that the rebalance listener seeks in every partition again. */
  void rejoin() {
    if (!isOut()) {
      leave(() -> {});
      comeBack();
    }
  }

  private void stayOut(CompletableFuture<Void> absence, Runnable beforeJoining) {
    Set<String> topics = Set.copyOf(consumer.subscription());
    try {
      consumer.unsubscribe();
      afterLeaving.run();
    } catch (RuntimeException e) {
      LOG.warnf("Cannot leave the consumer group of %s in good order: %s", topics, e);
    }
    absence.join();
    beforeJoining.run();
    consumer.subscribe(topics, listener);
  }
}
