package turboprop.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Exit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedKafkaTest {
  @TempDir Path folder;

  @Test
  void keepsItsRecordsAndAddressAcrossARestartAndAFatalFault() throws Exception {
    Map<String, Object> client;
    try (var kafka = EmbeddedKafka.start(folder)) {
      client = Map.of("bootstrap.servers", kafka.bootstrapServers());
      try (var admin = Admin.create(client);
          var producer =
              new KafkaProducer<>(client, new StringSerializer(), new StringSerializer())) {
        admin.createTopics(List.of(new NewTopic("notes", 1, (short) 1))).all().get();
        producer.send(new ProducerRecord<>("notes", "kept")).get();
      }
    }
    try (var kafka = EmbeddedKafka.start(folder);
        var consumer =
            new KafkaConsumer<>(client, new StringDeserializer(), new StringDeserializer())) {
      assertThat(client).containsValue(kafka.bootstrapServers());

      Exit.halt(1); // As Kafka does when it cannot write.
      assertThat(kafka.isRunning()).isFalse();
      kafka.suspend();
      if (OS.LINUX.isCurrentOs()) {
        assertThat(Loopback.isFree(kafka.port())).as("the port is kept").isFalse();
      }
      kafka.resume();
      assertThat(kafka.isRunning()).isTrue();

      var partition = new TopicPartition("notes", 0);
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      assertThat(consumer.poll(Duration.ofMinutes(2)))
          .extracting(ConsumerRecord::value)
          .containsExactly("kept");
    }
  }
}
