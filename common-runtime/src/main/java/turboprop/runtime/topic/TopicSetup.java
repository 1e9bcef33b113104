package turboprop.runtime.topic;

import io.quarkus.runtime.StartupEvent;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import jakarta.interceptor.Interceptor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jboss.logging.Logger;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.topic.WantedTopic.TopicSetting;

/** Creates the topics that are missing and checks those that exist. Every method blocks. */
@Singleton
public class TopicSetup {
  private static final Logger LOG = Logger.getLogger(TopicSetup.class);
  private static final Duration HEARTBEAT_SEGMENT = Duration.ofMinutes(10);
  private static final int RESTORE_TIMEOUT_MILLIS = 2000;

  private final KafkaAdmins admins;
  private final PlatformSettings settings;

  /** With their partition counts at start-up, which a topic must keep if it is created again. */
  private final Map<String, WantedTopic> inUse = new ConcurrentHashMap<>();

  private final Map<String, Uuid> ids = new ConcurrentHashMap<>();
  private final Set<String> reported = ConcurrentHashMap.newKeySet();

  TopicSetup(KafkaAdmins admins, PlatformSettings settings) {
    this.admins = admins;
    this.settings = settings;
  }

  void beforeChannelsStart(
      @Observes @Priority(Interceptor.Priority.PLATFORM_BEFORE) StartupEvent event) {
    ensureCluster(settings.cluster());
  }

  /** Sets up this cluster's topics, and the ones that all clusters share. */
  public void ensureCluster(String cluster) {
    String executions = Topics.executions(cluster);
    String status = Topics.taskStatus(cluster);
    List<String> feeds =
        List.of(executions, status, Topics.taskCommands(cluster), Topics.TRANSITIONS);
    try (Admin admin = admins.open()) {
      Map<String, TopicDescription> found = describe(admin, feeds, new DescribeTopicsOptions());
      Map<String, Integer> existing = new HashMap<>();
      found.forEach((name, topic) -> existing.put(name, topic.partitions().size()));
      int paired =
          existing.getOrDefault(executions, existing.getOrDefault(status, settings.partitions()));
      if (existing.getOrDefault(status, paired) != paired) {
        throw new IllegalStateException(
            "Cannot start: topic %s has %d partitions and %s has %d, but they need the same number"
                .formatted(executions, paired, status, existing.get(status)));
      }
      check(admin, found.values());
      found.putAll(describe(admin, List.of(Topics.CLUSTER_STATUS), new DescribeTopicsOptions()));
      found.forEach((name, topic) -> ids.putIfAbsent(name, topic.topicId()));
      List<WantedTopic> wanted = new ArrayList<>(List.of(heartbeats()));
      for (String name : feeds) {
        boolean isPaired = name.equals(executions) || name.equals(status);
        wanted.add(
            feed(name, existing.getOrDefault(name, isPaired ? paired : settings.partitions())));
      }
      for (WantedTopic topic : wanted) {
        if (!found.containsKey(topic.name())) {
          create(admin, topic).ifPresent(id -> ids.putIfAbsent(topic.name(), id));
        }
        inUse.put(topic.name(), topic);
      }
    } catch (KafkaException e) {
      throw KafkaStartupError.of(e, settings);
    }
  }

  /**
   * Creates the topics again that have been deleted since start-up.
   *
   * @return the topics that have been replaced since the last call, by this or any other service
   */
  Set<String> restore() {
    Admin admin = admins.shared();
    List<WantedTopic> wanted = List.copyOf(inUse.values());
    Map<String, TopicDescription> found =
        describe(
            admin,
            wanted.stream().map(WantedTopic::name).toList(),
            new DescribeTopicsOptions().timeoutMs(RESTORE_TIMEOUT_MILLIS));
    Set<String> replaced = new HashSet<>();
    for (WantedTopic topic : wanted) {
      TopicDescription present = found.get(topic.name());
      if (present == null) {
        createAgain(admin, topic);
        continue;
      }
      Uuid before = ids.put(topic.name(), present.topicId());
      if (before != null && !before.equals(present.topicId())) {
        replaced.add(topic.name());
      }
    }
    return replaced;
  }

  private void createAgain(Admin admin, WantedTopic topic) {
    try {
      create(admin, topic)
          .ifPresent(id -> LOG.warnf("Topic %s had gone, and was created again", topic.name()));
      reported.remove(topic.name());
    } catch (ConfigException | IllegalStateException e) {
      if (reported.add(topic.name())) {
        LOG.errorf("Topic %s has gone, and cannot be restored: %s", topic.name(), e.getMessage());
      }
    }
  }

  /** Empty if another service has just created it. */
  private Optional<Uuid> create(Admin admin, WantedTopic topic) {
    String name = topic.name();
    return outcome(() -> topic.create(admin))
        .flatMap(
            created -> {
              if (!name.equals(Topics.CLUSTER_STATUS)) {
                check(topic, created);
              }
              return await(created.topicId(name));
            });
  }

  private void check(WantedTopic topic, CreateTopicsResult created) {
    Optional<Config> config = ifAllowed(created.config(topic.name()));
    if (config.isPresent()) {
      int replicas = await(created.replicationFactor(topic.name())).orElseThrow();
      check(new ExistingTopic(topic.name(), topic.partitions(), replicas, values(config)));
    }
  }

  private void check(Admin admin, Collection<TopicDescription> topics) {
    var configs = admin.describeConfigs(topics.stream().map(TopicSetup::resource).toList());
    for (TopicDescription topic : topics) {
      var config =
          Optional.ofNullable(configs.values().get(resource(topic))).flatMap(this::ifAllowed);
      int replicas = topic.partitions().get(0).replicas().size();
      check(new ExistingTopic(topic.name(), topic.partitions().size(), replicas, values(config)));
    }
  }

  private void check(ExistingTopic topic) {
    topic.requireUsable();
    topic.differences(settings).forEach(LOG::warn);
    topic.risks().forEach(LOG::warn);
  }

  private static Map<String, String> values(Optional<Config> config) {
    Map<String, String> values = new HashMap<>();
    config.stream()
        .flatMap(found -> found.entries().stream())
        .filter(entry -> entry.value() != null)
        .forEach(entry -> values.put(entry.name(), entry.value()));
    return values;
  }

  private static ConfigResource resource(TopicDescription topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
  }

  /** Short segments make sure that no record outlives the retention by much. */
  private WantedTopic feed(String name, int partitions) {
    Duration retention = settings.retention();
    List<TopicSetting> wanted = new ArrayList<>();
    wanted.add(TopicSetting.of(TopicConfig.RETENTION_MS_CONFIG, retention.toMillis()));
    settings
        .replicationFactor()
        .filter(replicas -> replicas >= 3)
        .ifPresent(
            replicas ->
                wanted.add(
                    TopicSetting.of(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG, replicas / 2 + 1)));
    wanted.add(TopicSetting.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, ExistingTopic.MESSAGE_BYTES));
    wanted.add(TopicSetting.of(TopicConfig.SEGMENT_MS_CONFIG, retention.dividedBy(4).toMillis()));
    return new WantedTopic(name, partitions, settings.replicationFactor(), wanted);
  }

  private WantedTopic heartbeats() {
    return new WantedTopic(
        Topics.CLUSTER_STATUS,
        1,
        settings.replicationFactor(),
        List.of(
            new TopicSetting(
                TopicConfig.CLEANUP_POLICY_CONFIG, List.of("compact,delete", "compact")),
            TopicSetting.of(TopicConfig.RETENTION_MS_CONFIG, settings.retention().toMillis()),
            TopicSetting.of(TopicConfig.SEGMENT_MS_CONFIG, HEARTBEAT_SEGMENT.toMillis())));
  }

  private Map<String, TopicDescription> describe(
      Admin admin, List<String> names, DescribeTopicsOptions options) {
    Map<String, TopicDescription> found = new HashMap<>();
    admin
        .describeTopics(names, options)
        .topicNameValues()
        .forEach((name, topic) -> await(topic).ifPresent(t -> found.put(name, t)));
    return found;
  }

  /** Reading a topic's settings takes a right of its own, which the services can do without. */
  private <T> Optional<T> ifAllowed(KafkaFuture<T> answer) {
    try {
      return Optional.ofNullable(answer.get());
    } catch (ExecutionException e) {
      if (e.getCause() instanceof AuthorizationException
          || e.getCause() instanceof UnsupportedVersionException) {
        LOG.warnf("Cannot check a topic's settings: %s", e.getMessage());
        return Optional.empty();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return await(answer);
  }

  private <T> Optional<T> await(KafkaFuture<T> answer) {
    return outcome(answer::get);
  }

  /** Empty if the topic is unknown, or if another service has just created it. */
  private <T> Optional<T> outcome(AdminCall<T> request) {
    try {
      return Optional.ofNullable(request.send());
    } catch (ExecutionException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException
          || e.getCause() instanceof TopicExistsException) {
        return Optional.empty();
      }
      throw KafkaStartupError.of(Objects.requireNonNullElse(e.getCause(), e), settings);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while setting up the Kafka topics", e);
    }
  }

  private interface AdminCall<T> {
    T send() throws ExecutionException, InterruptedException;
  }
}
