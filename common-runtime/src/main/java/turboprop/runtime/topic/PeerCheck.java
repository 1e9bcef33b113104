package turboprop.runtime.topic;

import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import turboprop.runtime.machine.Topics;

/**
 * Lets an unhealthy replica find out whether another replica is healthy. Kafka is all that they are
 * sure to share, so the question and the answer are stored as the metadata of an offset, in a
 * consumer group with no members. Nothing is written while all are healthy. Each replica calls one
 * method per round, and both methods block.
 */
final class PeerCheck {
  /**
   * Replicas notice the start and the end of a shared outage at different times. This many rounds
   * are longer than that difference.
   */
  static final int ANSWERS_NEEDED = 7;

  private static final int MAX_UNANSWERED = 3;
  private static final int TIMEOUT_MILLIS = 2000;
  private static final String QUESTION = "can any replica work?";
  private static final String ANSWER = "yes";
  private static final TopicPartition PLACE = new TopicPartition(Topics.CLUSTER_STATUS, 0);

  private final Admin admin;
  private final String group;
  private boolean hasAsked;
  private int answers;
  private int unanswered;

  PeerCheck(Admin admin, String consumerGroup) {
    this.admin = admin;
    this.group = consumerGroup + ".roll-call";
  }

  /** Called in a round in which this replica is healthy. */
  void answer() throws ExecutionException, InterruptedException {
    hasAsked = false;
    answers = 0;
    if (read().equals(QUESTION)) {
      write(ANSWER);
    }
  }

  /** Called in a round in which it is not. True once another has answered in enough rounds. */
  boolean ask() throws ExecutionException, InterruptedException {
    boolean isOpen = read().equals(QUESTION);
    if (hasAsked && !isOpen) {
      answers++;
      unanswered = 0;
    } else if (++unanswered >= MAX_UNANSWERED) {
      answers = 0;
    }
    hasAsked = false;
    if (!isOpen) {
      write(QUESTION);
    }
    hasAsked = true;
    return answers >= ANSWERS_NEEDED;
  }

  private String read() throws ExecutionException, InterruptedException {
    var options = new ListConsumerGroupOffsetsOptions().timeoutMs(TIMEOUT_MILLIS);
    OffsetAndMetadata note =
        admin
            .listConsumerGroupOffsets(group, options)
            .partitionsToOffsetAndMetadata()
            .get()
            .get(PLACE);
    return note == null ? "" : note.metadata();
  }

  /** The offset lies past any end, so that no monitor sees a lag. */
  private void write(String note) throws ExecutionException, InterruptedException {
    var options = new AlterConsumerGroupOffsetsOptions().timeoutMs(TIMEOUT_MILLIS);
    var offsets = Map.of(PLACE, new OffsetAndMetadata(Long.MAX_VALUE, note));
    admin.alterConsumerGroupOffsets(group, offsets, options).all().get();
  }
}
