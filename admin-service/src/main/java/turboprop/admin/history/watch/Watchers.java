package turboprop.admin.history.watch;

import com.google.common.collect.Lists;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Columns;
import turboprop.runtime.database.Database;
import turboprop.runtime.database.ListenSubscription;
import turboprop.runtime.machine.Records;
import turboprop.v1.Transition;

/**
 * Wakes the watches of executions that have new transitions: directly on this replica, and through
 * LISTEN and NOTIFY on the others. Executions are told apart by a hash of their name, since a
 * needless wake-up costs only a read. If a notification may have been missed, every watch is woken.
 */
@Singleton
public class Watchers {
  private static final String CHANNEL = "turboprop_transitions";
  private static final String NOTIFY =
      "select pg_notify('" + CHANNEL + "', payload) from unnest($1::text[]) payload";

  /** A notification holds less than 8000 bytes. */
  private static final int EXECUTIONS_PER_NOTIFICATION = 600;

  private final String replica = UUID.randomUUID().toString();
  private final Map<Integer, Set<ExecutionWatch>> watches = new ConcurrentHashMap<>();
  private final Database database;
  private volatile @Nullable ListenSubscription subscription;

  Watchers(Database database) {
    this.database = database;
  }

  void start(@Observes StartupEvent unused) {
    subscription = database.listen(CHANNEL, this::wakeAll, this::notified);
  }

  void stop(@Observes ShutdownEvent unused) {
    if (subscription != null) {
      subscription.close();
    }
  }

  /** Wakes the watches on commit. {@code news} has each execution's newly stored transitions. */
  public Uni<Void> announce(Transaction transaction, List<List<Transition>> news) {
    transaction.afterCommit(
        () -> news.forEach(run -> watching(topic(run)).forEach(watch -> watch.offer(run))));
    List<String> payloads = new ArrayList<>();
    for (List<List<Transition>> part : Lists.partition(news, EXECUTIONS_PER_NOTIFICATION)) {
      payloads.add(
          replica + part.stream().map(run -> " " + topic(run)).collect(Collectors.joining()));
    }
    return Columns.of(payloads).texts(payload -> payload).write(transaction.sql(), NOTIFY);
  }

  /** For when it is not known what was committed. */
  public void wakeAll() {
    watches.values().forEach(same -> same.forEach(ExecutionWatch::wake));
  }

  void add(WorkflowExecutionIdentifier id, ExecutionWatch watch) {
    watches.compute(
        topic(id),
        (topic, present) -> {
          Set<ExecutionWatch> same = present == null ? ConcurrentHashMap.newKeySet(1) : present;
          same.add(watch);
          return same;
        });
  }

  void remove(WorkflowExecutionIdentifier id, ExecutionWatch watch) {
    watches.computeIfPresent(
        topic(id), (topic, same) -> same.remove(watch) && same.isEmpty() ? null : same);
  }

  private void notified(String payload) {
    if (payload.startsWith(replica)) {
      return;
    }
    String[] words = payload.split(" ");
    for (int i = 1; i < words.length; i++) {
      watching(Integer.parseInt(words[i])).forEach(ExecutionWatch::wake);
    }
  }

  private Set<ExecutionWatch> watching(int topic) {
    return watches.getOrDefault(topic, Set.of());
  }

  private static int topic(List<Transition> run) {
    return topic(run.get(0).getExecution().getRef().getId());
  }

  private static int topic(WorkflowExecutionIdentifier id) {
    return Records.key(id).hashCode();
  }
}
