package turboprop.runtime.partition;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class PositionsTest {
  private static final TopicPartition PARTITION = new TopicPartition("topic", 0);

  private final Positions positions = new Positions();
  private final List<Long> rewinds = new ArrayList<>();

  @Test
  void aPollFromBeforeTheRebalanceSkipsNothing() {
    positions.startAt(PARTITION, 10);

    assertThat(admit(20, 21)).isEmpty();
    assertThat(admit(10, 11)).containsExactly(10L, 11L);
    assertThat(rewinds).containsExactly(10L);
  }

  @Test
  void recordsThatWereAdmittedAreNotAdmittedAgain() {
    positions.startAt(PARTITION, 0);
    admit(0, 1);

    assertThat(admit(0, 1, 2)).containsExactly(2L);
    assertThat(admit(1)).isEmpty();
  }

  @Test
  void aGapThatStaysIsInTheLogItself() {
    positions.startAt(PARTITION, 10);

    assertThat(LongStream.range(0, 10).mapToObj(tries -> admit(11)).flatMap(List::stream))
        .containsExactly(11L);
  }

  @Test
  void aRevokedPartitionAdmitsNothing() {
    positions.startAt(PARTITION, 0);
    positions.forget(PARTITION);

    assertThat(admit(0)).isEmpty();
  }

  private List<Long> admit(long... offsets) {
    List<ConsumerRecord<String, byte[]>> records =
        LongStream.of(offsets)
            .mapToObj(offset -> new ConsumerRecord<>("topic", 0, offset, "key", new byte[0]))
            .toList();
    var poll = new ConsumerRecords<>(Map.of(PARTITION, records), Map.of());
    return positions.admit(poll, (partition, offset) -> rewinds.add(offset)).stream()
        .map(ConsumerRecord::offset)
        .toList();
  }
}
