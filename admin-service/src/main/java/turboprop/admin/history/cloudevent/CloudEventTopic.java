package turboprop.admin.history.cloudevent;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.topic.WantedTopic;

/** The topic that the events go to. Every method blocks. */
final class CloudEventTopic implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 10_000;

  private final String topic;
  private final Producer<String, byte[]> producer;

  private CloudEventTopic(String topic, Map<String, Object> properties) {
    this.topic = topic;
    this.producer =
        new KafkaProducer<>(properties, new StringSerializer(), new ByteArraySerializer());
  }

  /** Creates the topic if it is missing. {@code ownKafka} is never applied to other brokers. */
  static CloudEventTopic open(
      CloudEventSettings settings, PlatformSettings platform, Map<String, Object> ownKafka)
      throws ExecutionException, InterruptedException {
    boolean isOwn = settings.brokers().isEmpty();
    Map<String, Object> properties = new HashMap<>();
    if (isOwn) {
      properties.putAll(ownKafka);
    } else {
      properties.put(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, settings.brokers());
    }
    properties.put(CommonClientConfigs.ENABLE_METRICS_PUSH_CONFIG, false);
    properties.put(CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS);
    long retention = platform.retention().toMillis();
    create(
        properties,
        new WantedTopic(
            settings.topic(),
            platform.partitions(),
            platform.replicationFactor().filter(factor -> isOwn),
            List.of(WantedTopic.TopicSetting.of(TopicConfig.RETENTION_MS_CONFIG, retention))));
    // A topic that has gone fails the relay soon, which then starts over and creates it.
    properties.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, TIMEOUT_MILLIS);
    properties.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, 2 * TIMEOUT_MILLIS);
    properties.put(ProducerConfig.ACKS_CONFIG, "all");
    properties.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
    return new CloudEventTopic(settings.topic(), properties);
  }

  /** Returns once Kafka has acknowledged them all. */
  void send(List<FlyteCloudEvent> events) throws ExecutionException, InterruptedException {
    List<Future<?>> answers = new ArrayList<>();
    for (FlyteCloudEvent event : events) {
      Future<?> answer = producer.send(event.toRecord(topic));
      // Stop at an event that failed at once, so that later events do not overtake it.
      if (answer.isDone()) {
        answer.get();
      }
      answers.add(answer);
    }
    for (Future<?> answer : answers) {
      answer.get();
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }

  /** Without the right to create topics, the operator must have created the topic. */
  private static void create(Map<String, Object> properties, WantedTopic topic)
      throws ExecutionException, InterruptedException {
    Admin admin = Admin.create(properties);
    try {
      topic.create(admin);
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof TopicExistsException
          || e.getCause() instanceof AuthorizationException)) {
        throw e;
      }
    } finally {
      admin.close(Duration.ZERO);
    }
  }
}
