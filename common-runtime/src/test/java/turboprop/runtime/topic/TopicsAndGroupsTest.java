package turboprop.runtime.topic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import turboprop.embedded.EmbeddedKafka;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.topic.WantedTopic.TopicSetting;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TopicsAndGroupsTest {
  private EmbeddedKafka kafka;
  private KafkaAdmins admins;
  private Admin admin;
  private TopicSetup setup;

  @BeforeAll
  void start(@TempDir Path folder) throws Exception {
    kafka = EmbeddedKafka.start(folder);
    admins = new KafkaAdmins(Map.of("bootstrap.servers", kafka.bootstrapServers()));
    admin = admins.shared();
    var settings = Configuration.parse("test", "turboprop: {kafka: {partitions: 2}}");
    setup = new TopicSetup(admins, PlatformSettings.read(settings));
    setup.ensureCluster("a");
    // The first question about a group waits for Kafka to create its offsets topic.
    admin.listConsumerGroupOffsets("any").all().get();
  }

  @AfterAll
  void stop() {
    admins.close();
    kafka.close();
  }

  @Test
  void aTopicGetsTheSettingsThatTheBrokerAllows() throws Exception {
    List<TopicSetting> settings =
        List.of(
            new TopicSetting("cleanup.policy", List.of("refused", "compact")),
            TopicSetting.of("segment.ms", -1),
            TopicSetting.of("retention.ms", 1234));

    var created = new WantedTopic("picky", 1, Optional.empty(), settings).create(admin);

    var config = created.config("picky").get();
    assertThat(config.get("cleanup.policy").value()).isEqualTo("compact");
    assertThat(config.get("retention.ms").value()).isEqualTo("1234");
  }

  @Test
  void aDeletedTopicComesBackAndIsReportedOnce() throws Exception {
    String topic = Topics.taskCommands("a");
    admin.deleteTopics(List.of(topic)).all().get();

    Set<String> replaced = new HashSet<>();
    until(() -> replaced.addAll(setup.restore()));

    assertThat(replaced).containsExactly(topic);
    assertThat(setup.restore()).isEmpty();
    var description = admin.describeTopics(List.of(topic)).allTopicNames().get();
    assertThat(description.values()).allMatch(found -> found.partitions().size() == 2);
  }

  @Test
  void aReplicaIsToldToLeaveOnlyWhileAnotherKeepsAnswering() throws Exception {
    PeerCheck one = new PeerCheck(admin, "roll");
    PeerCheck other = new PeerCheck(admin, "roll");
    for (int round = 0; round < 2 * PeerCheck.ANSWERS_NEEDED; round++) {
      assertThat(one.ask()).isFalse();
      assertThat(other.ask()).isFalse();
    }

    List<Boolean> verdicts = new ArrayList<>();
    for (int round = 0; round < PeerCheck.ANSWERS_NEEDED; round++) {
      other.answer();
      verdicts.add(one.ask());
    }
    assertThat(verdicts).containsOnlyOnce(true).endsWith(true);
  }

  @Test
  void aStaticMemberGivesItsPartitionsUpAndTakesThemBack() throws Exception {
    try (Replica one = new Replica("one");
        Replica other = new Replica("other")) {
      until(() -> one.partitions == 1 && other.partitions == 1);

      one.member.leave(() -> {});
      until(() -> one.partitions == 0 && other.partitions == 2);

      one.member.comeBack();
      until(() -> one.partitions == 1 && other.partitions == 1);
    }
  }

  private static void until(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(20)).atMost(Duration.ofMinutes(1)).until(condition);
  }

  /** Its session outlasts the test, so only leaving can move its partitions. */
  private final class Replica implements ConsumerRebalanceListener, AutoCloseable {
    final GroupMember member;
    volatile int partitions;
    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private final KafkaConsumer<String, String> consumer;
    private volatile boolean closed;

    Replica(String instance) {
      Map<String, Object> config = new HashMap<>();
      config.put("bootstrap.servers", kafka.bootstrapServers());
      config.put("group.id", "static");
      config.put("group.instance.id", instance);
      config.put("session.timeout.ms", 200_000);
      config.put("heartbeat.interval.ms", 100);
      consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
      consumer.subscribe(List.of(Topics.TRANSITIONS), this);
      member =
          new GroupMember(
              consumer, thread, this, () -> StaticMembership.leave(admin, "static", instance));
      thread.execute(this::poll);
    }

    private void poll() {
      if (closed) {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
        thread.shutdown();
      } else {
        consumer.poll(Duration.ofMillis(20));
        thread.execute(this::poll);
      }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> assigned) {
      partitions = assigned.size();
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
      partitions = 0;
    }

    @Override
    public void close() {
      closed = true;
      member.comeBack();
    }
  }
}
