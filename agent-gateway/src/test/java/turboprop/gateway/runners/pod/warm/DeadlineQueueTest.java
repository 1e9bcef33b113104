package turboprop.gateway.runners.pod.warm;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.Samples;
import turboprop.v1.LaunchAttempt;

class DeadlineQueueTest {
  private static Attempt attempt(String execution, int budgetSeconds) {
    LaunchAttempt.Builder launch = Samples.launch();
    launch.getSettingsBuilder().getQueueingBudgetBuilder().setSeconds(budgetSeconds);
    return Samples.attempt(Samples.execution(execution), Samples.id("n0"), launch);
  }

  @Test
  void givesTheEarliestDeadlineFirstAndSkipsThoseThatLeft() {
    var queue = new DeadlineQueue<String>(InstantSource.fixed(Instant.EPOCH));
    queue.add(attempt("late", 90), "late");
    queue.add(attempt("gone", 1), "gone");
    queue.add(attempt("soon", 30), "soon");
    queue.remove("gone");
    assertThat(queue.take()).isEqualTo("soon");
    queue.add(attempt("urgent", 0), "urgent");
    assertThat(List.of(queue.take(), queue.take())).containsExactly("urgent", "late");
    assertThat(queue.size()).isZero();
  }
}
