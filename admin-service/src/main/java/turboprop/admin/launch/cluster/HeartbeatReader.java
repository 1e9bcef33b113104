package turboprop.admin.launch.cluster;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jboss.logging.Logger;
import turboprop.runtime.consumer.RecordDecoder;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.thread.Threads;
import turboprop.runtime.topic.PlainConsumers;
import turboprop.v1.InstanceStatus;
import turboprop.workflow.Times;

/**
 * Reads the whole of {@code cluster-status} on a thread of its own. It joins no consumer group,
 * because every replica needs every heartbeat, and a new replica should not wait for a rebalance.
 *
 * <p>A heartbeat that was already on the topic at start-up is dated by its own timestamp. A later
 * one is dated by its arrival, so that a cluster whose clock is wrong is still seen to be alive.
 */
final class HeartbeatReader {
  private static final Logger LOG = Logger.getLogger(HeartbeatReader.class);
  private static final Duration POLL = Duration.ofSeconds(1);
  private static final Duration PAUSE = Duration.ofMillis(200);

  private final Consumer<String, byte[]> consumer;
  private final LiveInstances instances;
  private final Runnable onNews;
  private volatile boolean caughtUp;
  private volatile boolean stopped;

  /** Runs {@code onNews} once the backlog is read, and whenever an instance comes alive. */
  HeartbeatReader(Map<String, Object> broker, LiveInstances instances, Runnable onNews) {
    this.consumer = PlainConsumers.open(broker, Map.of());
    this.instances = instances;
    this.onNews = onNews;
  }

  void start() {
    Threads.start("admin-heartbeats", this::run);
  }

  void stop() {
    stopped = true;
    consumer.wakeup();
  }

  boolean isCaughtUp() {
    return caughtUp;
  }

  private void run() {
    try (consumer) {
      while (!stopped) {
        try {
          read();
        } catch (WakeupException e) {
          return;
        } catch (KafkaException e) {
          LOG.warnf("Cannot read heartbeats for now: %s", e);
          LockSupport.parkNanos(POLL.toNanos());
        }
      }
    }
  }

  private void read() {
    if (caughtUp) {
      consumer.poll(POLL).forEach(this::hear);
      return;
    }
    List<TopicPartition> partitions =
        consumer.partitionsFor(Topics.CLUSTER_STATUS).stream()
            .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
            .toList();
    if (partitions.isEmpty()) {
      LockSupport.parkNanos(PAUSE.toNanos());
      return;
    }
    consumer.assign(partitions);
    Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
    while (ends.entrySet().stream()
        .anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
      consumer.poll(PAUSE).forEach(this::hear);
    }
    caughtUp = true;
    onNews.run();
  }

  private void hear(ConsumerRecord<String, byte[]> record) {
    if (record.value() == null) {
      return;
    }
    try {
      InstanceStatus status = RecordDecoder.decode(record, InstanceStatus::parseFrom);
      Instant now = Instant.now();
      Instant sent = Times.instant(status.getSentAt());
      if (instances.hear(status, caughtUp || sent.isAfter(now) ? now : sent) && caughtUp) {
        onNews.run();
      }
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      LOG.warnf("Ignoring the unreadable heartbeat at offset %d: %s", record.offset(), e);
    }
  }
}
