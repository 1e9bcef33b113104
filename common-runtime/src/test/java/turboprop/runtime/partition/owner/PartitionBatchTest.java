package turboprop.runtime.partition.owner;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import turboprop.runtime.partition.Tally;
import turboprop.runtime.partition.store.LostCommits;
import turboprop.runtime.partition.store.PartitionStore;
import turboprop.runtime.partition.store.PartitionTimers;
import turboprop.runtime.thread.OwnerThread;
import turboprop.runtime.topic.OrderedSender;

class PartitionBatchTest {
  @Test
  void aTimerWaitsForTheResultsThatWereSentBeforeItFellDue() {
    List<PartitionTimers.Timer> timers =
        List.of(
            new PartitionTimers.Timer("e", "before", 10),
            new PartitionTimers.Timer("e", "after", 30));
    var claim =
        new PartitionStore.ClaimedPartition(
            0, 1, 0, Map.of(), LostCommits.NONE, Map.of(), List.of(), timers, new TreeMap<>());
    OwnerThread thread = new OwnerThread("test");
    PartitionOutbox outbox =
        new PartitionOutbox(
            () -> new OrderedSender(work -> Uni.createFrom().nothing(), record -> {}),
            thread,
            () -> {});
    Tally tally = new Tally("topic");
    PartitionLease<Tally.State, String, String> lease =
        new PartitionLease<>(claim, new PartitionInbox(), outbox, tally, thread, () -> {});
    lease.results.add(new PartitionLease.EffectResult<>("e", "worked", () -> {}, 20));

    var part = PartitionBatch.take(lease, tally, 40, 64);
    thread.stop();

    assertThat(part.steps)
        .map(PartitionBatch.TakenInput::queue)
        .containsExactly(PartitionBatch.InputQueue.TIMER, PartitionBatch.InputQueue.RESULT);
    assertThat(part.work())
        .flatMap(work -> work.inputs)
        .map(pending -> pending.timer)
        .containsExactly("before", null);
  }
}
