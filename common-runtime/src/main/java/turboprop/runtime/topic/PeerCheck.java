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
 * Lets a replica that cannot work find out whether another can. Kafka is all they are sure to
 * share, so question and answer are a note on an offset of a group that has no members. Nothing is
 * written while all is well. Each replica calls one method per round, and each method blocks.
 */
final class PeerCheck {
  /**
   * More rounds than one replica can take longer than another to notice the start or the end of an
   * outage that they share.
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

  /** For a round in which this replica can work. */
  void answer() throws ExecutionException, InterruptedException {
    hasAsked = false;
    answers = 0;
    if (read().equals(QUESTION)) {
      write(ANSWER);
    }
  }

  /** For a round in which it cannot. True once others have answered for long enough. */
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
