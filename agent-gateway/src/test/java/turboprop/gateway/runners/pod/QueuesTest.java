package turboprop.gateway.runners.pod;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirementsBuilder;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.runner.HeldSlots;
import turboprop.gateway.core.runner.Slot;

class QueuesTest {
  private final List<Runnable> timers = new ArrayList<>();
  private final List<Duration> waits = new ArrayList<>();
  private final PodTimers delays =
      (delay, work) -> {
        timers.add(work);
        waits.add(delay);
        return () -> timers.remove(work);
      };
  private final QuotaQueues lines = new QuotaQueues(delays);
  private final List<String> turns = new ArrayList<>();

  private static QuotaQueues.Demand demand(String namespace, String resource) {
    return new QuotaQueues.Demand(
        namespace,
        "",
        List.of(
            new ResourceRequirementsBuilder().addToLimits(resource, new Quantity("1")).build()));
  }

  private QuotaQueues.Place join(String name, QuotaQueues.Demand demand, int deadline) {
    return lines.join(demand, Instant.ofEpochSecond(deadline), () -> turns.add(name));
  }

  @Test
  void roomInAQuotaGoesToTheEarliestDeadlineOfEachSize() {
    QuotaQueues.Place patient = join("patient", demand("a", "cpu"), 90);
    QuotaQueues.Place urgent = join("urgent", demand("a", "cpu"), 10);
    join("gpu", demand("a", "gpu"), 1);
    join("elsewhere", demand("b", "cpu"), 1);

    lines.quotaChanged("a");
    assertThat(turns).containsExactlyInAnyOrder("urgent", "gpu");
    urgent.leave();
    assertThat(turns).endsWith("patient").hasSize(3);
    patient.leave();
    assertThat(lines.hasLine(demand("a", "cpu"))).isFalse();
  }

  @Test
  void aChangeDuringATryIsNotLost() {
    QuotaQueues.Place place = join("pod", demand("a", "cpu"), 1);
    lines.quotaChanged("a");
    lines.quotaChanged("a");
    assertThat(turns).hasSize(1);
    place.refusedAgain();
    assertThat(turns).hasSize(2);
  }

  @Test
  void withoutNewsTheHeadTriesEverMoreRarely() {
    QuotaQueues.Place place = join("pod", demand("a", "cpu"), 1);
    for (int i = 0; i < 3; i++) {
      timers.remove(0).run();
      place.refusedAgain();
    }
    assertThat(turns).hasSize(3);
    assertThat(waits).map(Duration::toMillis).containsExactly(250L, 500L, 1000L, 2000L);
    place.leave();
    assertThat(timers).isEmpty();
  }

  @Test
  void creationIsPacedAfterABurst() {
    var capacity = new PodCapacity(10, 4, 2, delays, InstantSource.fixed(Instant.EPOCH));
    List<Slot> granted = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      capacity.reserve(Manifests.attempt("{}"), new HeldSlots()).subscribe().with(granted::add);
    }
    assertThat(granted).hasSize(2);
    assertThat(waits).containsOnly(Duration.ofMillis(500));
    timers.remove(0).run();
    assertThat(granted).hasSize(3);
  }
}
