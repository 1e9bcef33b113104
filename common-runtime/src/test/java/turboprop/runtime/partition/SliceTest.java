package turboprop.runtime.partition;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import turboprop.runtime.topic.Publisher;

class SliceTest {
  @Test
  void aTimerWaitsForTheLettersThatWereSentBeforeItFellDue() {
    List<Timers.Timer> timers =
        List.of(new Timers.Timer("e", "before", 10), new Timers.Timer("e", "after", 30));
    var claim =
        new PartitionStore.Claim(
            0, 1, 0, Map.of(), LostCommits.NONE, Map.of(), List.of(), timers, new TreeMap<>());
    OwnerThread thread = new OwnerThread("test");
    Outbox outbox = new Outbox(new Publisher(work -> Uni.createFrom().nothing()), thread, () -> {});
    Tally tally = new Tally("topic");
    Tenure<Tally.State, String, String> tenure =
        new Tenure<>(claim, new Inbox(), outbox, tally, thread, () -> {});
    tenure.mail.add(new Tenure.Letter<>("e", "worked", () -> {}, 20));

    var slice = Slice.take(tenure, tally, 40, 64);
    thread.stop();

    assertThat(slice.steps)
        .map(Slice.Step::origin)
        .containsExactly(Slice.Origin.TIMER, Slice.Origin.MAIL);
    assertThat(slice.work())
        .flatMap(work -> work.inputs)
        .map(pending -> pending.timer)
        .containsExactly("before", null);
  }
}
