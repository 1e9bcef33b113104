package turboprop.runtime.topic;

import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.reactive.messaging.kafka.KafkaClientService;
import io.smallrye.reactive.messaging.kafka.impl.ReactiveKafkaConsumer;
import jakarta.annotation.Priority;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.context.BeforeDestroyed;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Any;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.eclipse.microprofile.config.ConfigProvider;
import org.jboss.logging.Logger;
import turboprop.runtime.health.Probe;
import turboprop.runtime.thread.Threads;

/**
 * Takes this replica out of its consumer groups while it cannot use PostgreSQL or the blob store
 * and another replica can. If all replicas have the same outage, none leaves, because a hand-over
 * would lose the results that wait in memory. It also makes consumers rejoin when one of their
 * topics has been created again.
 */
@Singleton
public class ConsumerGroups {
  private static final Logger LOG = Logger.getLogger(ConsumerGroups.class);
  private static final Duration ROUND = Duration.ofSeconds(2);
  private static final int BEFORE_CONSUMERS_CLOSE = 10;

  /** For a rebalance listener that waits for PostgreSQL or the blob store. */
  public interface WithdrawalListener {
    /** Stop waiting: the partitions are about to be revoked. */
    default void onWithdrawal() {}

    /** Called on the polling thread, before partitions are assigned again. */
    default void onReturn() {}
  }

  private record GroupChannel(
      String group, Set<String> topics, GroupMember member, PeerCheck peerCheck) {}

  private final KafkaClientService clients;
  private final KafkaAdmins admins;
  private final TopicSetup topics;
  private final Instance<Probe> probes;
  private final Map<String, WithdrawalListener> listeners = new ConcurrentHashMap<>();
  private final Map<String, GroupChannel> channels = new ConcurrentHashMap<>();
  private final Map<Probe, CompletableFuture<Boolean>> questions = new ConcurrentHashMap<>();
  private final Set<String> unusable = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService rounds = Threads.scheduler("consumer-groups", 1);
  private boolean wasDenied;

  ConsumerGroups(
      KafkaClientService clients,
      KafkaAdmins admins,
      TopicSetup topics,
      @Any Instance<Probe> probes) {
    this.clients = clients;
    this.admins = admins;
    this.topics = topics;
    this.probes = probes;
  }

  public void tell(String channel, WithdrawalListener listener) {
    listeners.put(channel, listener);
  }

  void start(@Observes StartupEvent event) {
    long millis = ROUND.toMillis();
    var unused = rounds.scheduleWithFixedDelay(this::round, millis, millis, TimeUnit.MILLISECONDS);
  }

  void stop(@Observes ShutdownEvent event) {
    rounds.shutdownNow();
  }

  void freePollingThreads(
      @Observes @Priority(BEFORE_CONSUMERS_CLOSE) @BeforeDestroyed(ApplicationScoped.class)
          Object event) {
    channels.values().forEach(channel -> channel.member().comeBack());
  }

  private void round() {
    try {
      boolean canWork = probe();
      findChannels();
      if (canWork) {
        channels.values().forEach(this::comeBack);
      }
      Set<String> replaced = topics.restore();
      channels.values().stream()
          .filter(channel -> !Collections.disjoint(channel.topics(), replaced))
          .forEach(channel -> channel.member().rejoin());
      for (var named : channels.entrySet()) {
        if (canWork) {
          named.getValue().peerCheck().answer();
        } else if (!unusable.isEmpty()) {
          leaveIfOthersWork(named.getKey(), named.getValue());
        }
      }
    } catch (ExecutionException | RuntimeException e) {
      boolean isDenied =
          e instanceof AuthorizationException || e.getCause() instanceof AuthorizationException;
      Logger.Level level = isDenied && !wasDenied ? Logger.Level.WARN : Logger.Level.DEBUG;
      wasDenied |= isDenied;
      LOG.log(level, "Cannot look after the consumer groups in this round", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Collects the last round's probe results and probes again. True if all have succeeded. */
  private boolean probe() {
    boolean allAnswered = true;
    for (Probe probe : probes) {
      CompletableFuture<Boolean> question = questions.computeIfAbsent(probe, Probe::ask);
      if (!question.isDone()) {
        allAnswered = false;
        continue;
      }
      if (question.join()) {
        unusable.remove(probe.name());
      } else {
        unusable.add(probe.name());
      }
      var unused = questions.put(probe, probe.ask());
    }
    return allAnswered && unusable.isEmpty();
  }

  private void leaveIfOthersWork(String name, GroupChannel channel)
      throws ExecutionException, InterruptedException {
    if (!channel.member().isOut() && channel.peerCheck().ask()) {
      LOG.warnf(
          "Leaving the group %s to the replicas that can use %s",
          channel.group(), String.join(" and ", unusable));
      WithdrawalListener listener = listeners.getOrDefault(name, new WithdrawalListener() {});
      listener.onWithdrawal();
      channel.member().leave(listener::onReturn);
    }
  }

  private void comeBack(GroupChannel channel) {
    if (channel.member().isOut()) {
      LOG.infof("Joining the group %s again", channel.group());
      channel.member().comeBack();
    }
  }

  private void findChannels() {
    for (String name : clients.getConsumerChannels()) {
      if (clients.getConsumer(name) instanceof ReactiveKafkaConsumer<?, ?> consumer) {
        channels.computeIfAbsent(name, unused -> channel(name, consumer));
      }
    }
  }

  private GroupChannel channel(String name, ReactiveKafkaConsumer<?, ?> consumer) {
    String group = consumer.getConsumerGroup();
    Object instance = consumer.configuration().get(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
    GroupMember member =
        new GroupMember(
            consumer.unwrap(),
            work ->
                consumer
                    .withConsumerOnPollingThread()
                    .invoke(work)
                    .subscribe()
                    .with(done -> {}, cause -> LOG.errorf(cause, "Cannot join %s again", group)),
            consumer.getRebalanceListener(),
            () -> {
              if (instance instanceof String id) {
                StaticMembership.leave(admins.shared(), group, id);
              }
            });
    String prefix = "mp.messaging.incoming." + name;
    var config = ConfigProvider.getConfig();
    List<String> subscribed =
        config
            .getOptionalValues(prefix + ".topics", String.class)
            .orElseGet(() -> config.getValues(prefix + ".topic", String.class));
    return new GroupChannel(
        group, Set.copyOf(subscribed), member, new PeerCheck(admins.shared(), group));
  }
}
