package turboprop.runtime.topic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;

class ExistingTopicTest {
  private final PlatformSettings settings =
      PlatformSettings.read(
          Configuration.parse(
              "test", "turboprop: {kafka: {partitions: 4, replicationFactor: 3, retention: 1h}}"));

  @Test
  void topicThatWouldLoseOrRefuseRecordsStopsTheStart() {
    assertThatThrownBy(topic(4, 3, "cleanup.policy", "compact,delete")::requireUsable)
        .hasMessageContainingAll("feed", "cleanup.policy=delete");
    assertThatThrownBy(topic(4, 3, "max.message.bytes", "65536")::requireUsable)
        .hasMessageContainingAll("65536", "max.message.bytes=1048576");
  }

  @Test
  void eachSettingWithoutEffectIsNamed() {
    assertThat(topic(4, 3, "retention.ms", "3600000").differences(settings)).isEmpty();
    assertThat(topic(2, 1, "retention.ms", "-1").differences(settings))
        .satisfiesExactly(
            line -> assertThat(line).contains("2 partitions", "partitions is 4"),
            line -> assertThat(line).contains("1 replicas", "replicationFactor is 3"),
            line -> assertThat(line).contains("retention.ms=-1", "retention is 3600000 ms"));
  }

  @Test
  void eachWayToLoseAnAcknowledgedRecordIsNamed() {
    assertThat(topic(4, 3, "min.insync.replicas", "2").risks()).isEmpty();
    assertThat(topic(4, 1, "flush.messages", "1").risks()).isEmpty();
    assertThat(topic(4, 1, "min.insync.replicas", "1").risks().toString()).contains("one replica");
    assertThat(topic(4, 3, "min.insync.replicas", "1").risks().toString())
        .contains("min.insync.replicas=2");
    assertThat(topic(4, 2, "min.insync.replicas", "3").risks().toString()).contains("never meet");
    assertThat(topic(4, 3, "unclean.leader.election.enable", "true").risks()).hasSize(1);
  }

  private static ExistingTopic topic(int partitions, int replicas, String key, String value) {
    return new ExistingTopic("feed", partitions, replicas, Map.of(key, value));
  }
}
