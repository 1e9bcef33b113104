package turboprop.runtime.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;

class ReadPositionsTest {
  private static final TopicPartition PARTITION = new TopicPartition("topic", 0);

  private final List<String> losses = new ArrayList<>();
  private final ReadPositions positions =
      new ReadPositions((partition, cause) -> losses.add(cause));
  private long writtenMillis = 50;
  private final List<Long> rewinds = new ArrayList<>();

  @Test
  void aPollFromBeforeTheRebalanceSkipsNothing() {
    positions.startAt(PARTITION, 10, 100);

    assertThat(admit(20, 21)).isEmpty();
    assertThat(admit(10, 11)).containsExactly(10L, 11L);
    assertThat(rewinds).containsExactly(10L);
  }

  @Test
  void recordsThatWereAdmittedAreNotAdmittedAgain() {
    positions.startAt(PARTITION, 0, 100);
    admit(0, 1);

    assertThat(admit(0, 1, 2)).containsExactly(2L);
    assertThat(admit(1)).isEmpty();
    assertThat(losses).isEmpty();
  }

  @Test
  void recordsThatTakeThePlaceOfTruncatedOnesAreAdmitted() {
    positions.startAt(PARTITION, 10, 100);
    assertThat(admit(0, 1, 2)).isEmpty();

    writtenMillis = 200;

    assertThat(admit(3, 4)).containsExactly(3L, 4L);
    assertThat(admit(4, 5)).containsExactly(5L);
    assertThat(losses).containsExactly("it goes on at offset 3 instead of 10");
  }

  @Test
  void aGapThatStaysIsInTheLogItself() {
    positions.startAt(PARTITION, 10, 100);

    assertThat(LongStream.range(0, 30).mapToObj(tries -> admit(11)).flatMap(List::stream))
        .containsExactly(11L);
    assertThat(losses).containsExactly("it goes on at offset 11 instead of 10");
  }

  @Test
  void aRevokedPartitionAdmitsNothing() {
    positions.startAt(PARTITION, 0, 100);
    positions.forget(PARTITION);

    assertThat(admit(0)).isEmpty();
  }

  private List<Long> admit(long... offsets) {
    List<ConsumerRecord<String, byte[]>> records =
        LongStream.of(offsets)
            .mapToObj(
                offset ->
                    new ConsumerRecord<>(
                        "topic",
                        0,
                        offset,
                        writtenMillis,
                        TimestampType.CREATE_TIME,
                        3,
                        0,
                        "key",
                        new byte[0],
                        new RecordHeaders(),
                        Optional.empty()))
            .toList();
    var poll = new ConsumerRecords<>(Map.of(PARTITION, records), Map.of());
    return positions.admit(poll, (partition, offset) -> rewinds.add(offset)).stream()
        .map(ConsumerRecord::offset)
        .toList();
  }
}
