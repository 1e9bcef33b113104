package turboprop.gateway.runners.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.runners.process.program.TaskProgram.HostResources;
import turboprop.v1.LaunchAttempt;

class HostCapacityTest {
  private static final long GIB = 1L << 30;

  private final HostCapacity host = new HostCapacity(8, 4, 16 * GIB, 0);
  private final List<String> reasons = new ArrayList<>();

  @Test
  void requestsCountAgainstCoresAndMemory() {
    var first = reserve(new HostResources(2500, GIB, 0, 0));
    var second = reserve(new HostResources(2000, 10 * GIB, 0, 0));
    var third = reserve(new HostResources(0, 6 * GIB, 0, 0));
    assertThat(reasons)
        .containsExactly(
            "Waiting for cores: the task requests 2 of the host's 4",
            "Waiting for memory: the task requests 6144 MiB of the host's 16384");
    assertThat(host.usage().getWaiting()).isEqualTo(2);
    assertThat(reserve(HostResources.NONE)).isDone();

    first.join().release();
    assertThat(second).isDone();
    assertThat(third).isDone();
  }

  @Test
  void aRequestLargerThanTheHostTakesAllOfIt() {
    var small = reserve(new HostResources(1, 0, 0, 0));
    var huge = reserve(new HostResources(64_000, 1024 * GIB, 4, 0));
    assertThat(huge).isNotDone();
    small.join().release();
    assertThat(huge).isDone();

    var next = reserve(new HostResources(0, 1, 0, 0));
    assertThat(next).isNotDone();
    huge.join().release();
    assertThat(next).isDone();
  }

  @Test
  void anAdoptedTaskCountsAndAnEagerOneDoesNot() {
    var everything = new HostResources(4000, 16 * GIB, 0, 0);
    Slot adopted = host.occupy(Samples.attempt("n0", Samples.launch()), everything);
    LaunchAttempt.Builder eager = Samples.launch();
    eager.getTemplateBuilder().getMetadataBuilder().setIsEager(true);
    assertThat(reserve(eager, everything)).isDone();

    var child = reserve(everything);
    assertThat(child).isNotDone();
    adopted.release();
    assertThat(child).isDone();
  }

  private CompletableFuture<Slot> reserve(HostResources resources) {
    return reserve(Samples.launch(), resources);
  }

  private CompletableFuture<Slot> reserve(LaunchAttempt.Builder launch, HostResources resources) {
    AttemptWait wait =
        new AttemptWait() {
          @Override
          public void because(String reason) {
            reasons.add(reason);
          }

          @Override
          public void hold(Slot slot) {}
        };
    return host.reserve(Samples.attempt("n", launch), resources, wait).subscribeAsCompletionStage();
  }
}
