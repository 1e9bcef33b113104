package turboprop.admin.base.outbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.reactive.messaging.kafka.KafkaClientService;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.FakeCluster;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.topic.PlainConsumers;
import turboprop.runtime.topic.Publisher;
import turboprop.state.v1.Outgoing;

/** The runtime's outgoing channel, which only a running service has. */
@QuarkusTest
class PublishingTest {
  private final String topic = "publishing-" + UUID.randomUUID();
  private final Publisher publisher;
  private final KafkaClientService clients;
  private final PlatformSettings platform;

  PublishingTest(Publisher publisher, KafkaClientService clients, PlatformSettings platform) {
    this.publisher = publisher;
    this.clients = clients;
    this.platform = platform;
  }

  @Test
  void nothingOvertakesAFailedRecordAndTheChannelCarriesOnInOrder() throws Exception {
    Map<String, Object> broker = Map.of("bootstrap.servers", platform.bootstrapServers());
    try (Admin admin = Admin.create(broker)) {
      admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
    }
    Outgoing tooLarge = record("x".repeat(2 << 20));
    Outgoing toNowhere = record("lost").toBuilder().setTopic("missing-" + topic).build();
    assertThatThrownBy(() -> send(List.of(record("first"), tooLarge, record("overtaking"))))
        .isInstanceOf(RecordTooLargeException.class);
    // If each of these blocked the channel in turn, nothing would get through for over an hour.
    List<Outgoing> blocking = new ArrayList<>(Collections.nCopies(1000, toNowhere));
    blocking.add(record("overtaking"));
    assertThatThrownBy(() -> send(blocking)).isInstanceOf(TimeoutException.class);
    List<String> later = IntStream.range(0, 3000).mapToObj(String::valueOf).toList();
    send(later.stream().map(this::record).toList());

    List<String> read = new ArrayList<>();
    try (var consumer = PlainConsumers.open(broker, Map.of())) {
      consumer.assign(List.of(new TopicPartition(topic, 0)));
      FakeCluster.until(
          () -> {
            consumer
                .poll(Duration.ofMillis(50))
                .forEach(each -> read.add(ByteString.copyFrom(each.value()).toStringUtf8()));
            return read.contains("2999");
          });
    }
    assertThat(read.get(0)).isEqualTo("first");
    assertThat(read.subList(1, read.size())).isEqualTo(later);
  }

  @Test
  void kafkaKeepsItsOwnRetries() {
    assertThat(clients.getProducer("turboprop-out").configuration()).doesNotContainKey("retries");
  }

  private void send(List<Outgoing> records) {
    publisher.send(records).await().atMost(Duration.ofMinutes(1));
  }

  private Outgoing record(String value) {
    return Outgoing.newBuilder()
        .setTopic(topic)
        .setKey("key")
        .setValue(ByteString.copyFromUtf8(value))
        .build();
  }
}
