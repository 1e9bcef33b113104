package turboprop.gateway.core.runner;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.Samples;
import turboprop.v1.LaunchAttempt;

class SlotQueueTest implements AttemptWait {
  private static final int HIGH = 60;
  private static final int MEDIUM = 1800;

  private long now = 1000;
  private final SlotQueue slots = new SlotQueue(1, () -> Instant.ofEpochSecond(now));
  private final List<String> started = new ArrayList<>();
  private final List<String> reasons = new ArrayList<>();
  private final Deque<Slot> running = new ArrayDeque<>();

  @Override
  public void because(String reason) {
    reasons.add(reason);
  }

  @Override
  public void hold(Slot slot) {
    running.add(slot);
  }

  @Test
  void onlyThoseWhoWaitAreToldWhy() {
    ask("a", MEDIUM);
    assertThat(reasons).isEmpty();
    ask("b", MEDIUM);
    assertThat(started).containsExactly("a");
    assertThat(reasons).containsExactly("full");
  }

  @Test
  void urgentWorkOvertakesAndPatientWorkIsNotStarved() {
    ask("first", MEDIUM);
    ask("patient", MEDIUM);
    for (int i = 0; i < 3; i++) {
      ask("urgent" + i, HIGH);
      finishOneAfter(1000);
    }
    assertThat(started).containsExactly("first", "urgent0", "urgent1", "patient");
  }

  @Test
  void oneTaskGetsPastAWideMapOfTheSameTier() {
    for (int i = 0; i < 10_000; i++) {
      ask("map", MEDIUM);
    }
    now += 5;
    ask("single", MEDIUM);
    finishOneAfter(1);
    finishOneAfter(1);
    assertThat(started).containsExactly("map", "map", "single");
  }

  @Test
  void aCancelledWaiterIsSkippedAndASlotIsReleasedOnce() {
    ask("a", MEDIUM);
    ask("b", MEDIUM).cancel();
    ask("c", MEDIUM);
    ask("d", MEDIUM);
    Slot first = running.remove();
    first.release();
    first.release();
    assertThat(started).containsExactly("a", "c");
    assertThat(slots.usage().getWaiting()).isEqualTo(1);
  }

  @Test
  void largeAttemptsTakeSeveralPlacesAndAnOversizedOneRunsAlone() {
    var room = new SlotQueue(10, () -> Instant.ofEpochSecond(now));
    List<Cancellable> waits = new ArrayList<>();
    for (int places : new int[] {6, 5, 4, 99, 1}) {
      waits.add(
          room.reserve(attempt("map", MEDIUM), places, this, "full")
              .subscribe()
              .with(slot -> started.add("of " + places)));
    }
    assertThat(started).containsExactly("of 6");
    waits.get(1).cancel();
    assertThat(started).containsExactly("of 6", "of 4");
    finishOneAfter(1);
    finishOneAfter(1);
    assertThat(started).containsExactly("of 6", "of 4", "of 99");
    finishOneAfter(1);
    assertThat(started).endsWith("of 1");
  }

  @Test
  void adoptedWorkCountsEvenOverTheLimit() {
    running.add(slots.occupy());
    running.add(slots.occupy());
    ask("a", HIGH);
    finishOneAfter(1);
    assertThat(started).isEmpty();
    finishOneAfter(1);
    assertThat(started).containsExactly("a");
  }

  @Test
  void waitersThatReleaseAtOnceOverflowNoStack() {
    ask("a", MEDIUM);
    for (int i = 0; i < 50_000; i++) {
      slots.reserve(attempt("map", MEDIUM), this, "full").subscribe().with(Slot::release);
    }
    finishOneAfter(1);
    assertThat(slots.usage().getWaiting()).isZero();
    assertThat(slots.usage().getUsed()).isZero();
  }

  private Cancellable ask(String execution, int budget) {
    return slots
        .reserve(attempt(execution, budget), this, "full")
        .subscribe()
        .with(slot -> started.add(execution));
  }

  private Attempt attempt(String execution, int budget) {
    LaunchAttempt.Builder launch = Samples.launch();
    launch.getSettingsBuilder().getAcceptedAtBuilder().setSeconds(now);
    launch.getSettingsBuilder().getQueueingBudgetBuilder().setSeconds(budget);
    return Samples.attempt(Samples.execution(execution), Samples.id("n0"), launch);
  }

  private void finishOneAfter(int seconds) {
    now += seconds;
    running.remove().release();
  }
}
