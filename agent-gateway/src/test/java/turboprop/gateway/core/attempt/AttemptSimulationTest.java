package turboprop.gateway.core.attempt;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import flyteidl.core.TaskExecution.Phase;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.core.task.TaskReports;
import turboprop.state.v1.Placement;
import turboprop.v1.AbortAttempt;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.v1.TaskCommand;
import turboprop.v1.TaskStatus;

/** Launches and aborts under repeats, lost effects, slow stops and restarts. */
class AttemptSimulationTest {
  @Test
  void everyAttemptStartsAtMostOnceAndEndsExactlyOnce() {
    for (int seed = 0; seed < 2000; seed++) {
      try {
        new World(seed).run();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("Seed " + seed, e);
      }
    }
  }

  private static final class World {
    private final Random random;
    private final Bench bench = new Bench();
    private final List<TaskCommand> topic = new ArrayList<>();
    private final Set<AttemptId> aborted = new HashSet<>();
    private final Set<AttemptId> started = new HashSet<>();
    private final Set<AttemptId> working = new HashSet<>();
    private final Set<AttemptId> ended = new HashSet<>();

    /** What the current owner's runners are going to say. */
    private final Map<AttemptId, Deque<AttemptEvent>> update = new LinkedHashMap<>();

    private int launched;
    private int offset;
    private int checked;

    World(int seed) {
      random = new Random(seed);
    }

    void run() {
      for (int step = 0; step < 80; step++) {
        switch (random.nextInt(12)) {
          case 0, 1 -> command();
          case 2, 3, 4 -> consume();
          case 5 -> offset = random.nextInt(offset + 1);
          case 6 -> perform(bench.advance(Duration.ofSeconds(random.nextInt(50))));
          case 7 -> restart();
          default -> deliver();
        }
      }
      while (offset < topic.size() || !update.isEmpty()) {
        consume();
        deliver();
      }
      assertThat(ended).hasSize(launched);
      assertThat(launched == 0 || bench.hasEnded()).isTrue();
    }

    private void command() {
      TaskCommand.Builder command =
          launched == 0 || random.nextBoolean()
              ? Samples.command(topic.size() + 1L, "n" + launched++).setLaunch(Samples.launch())
              : Samples.command(topic.size() + 1L, "n" + random.nextInt(launched))
                  .setAbort(AbortAttempt.getDefaultInstance());
      if (command.hasLaunch() || aborted.add(command.getAttempt())) {
        topic.add(command.build());
      }
    }

    private void consume() {
      if (offset < topic.size()) {
        Optional<Placement> room = Optional.of(placement()).filter(any -> random.nextBoolean());
        perform(bench.decide(new AttemptEvent.Commanded(topic.get(offset++), room)));
      }
    }

    private void deliver() {
      if (!update.isEmpty()) {
        AttemptId id = List.copyOf(update.keySet()).get(random.nextInt(update.size()));
        Deque<AttemptEvent> queue = newsOf(id);
        AttemptEvent event = queue.remove();
        if (queue.isEmpty()) {
          update.remove(id);
        }
        if (event instanceof AttemptEvent.Reported said && TaskReports.isFinal(said.report())) {
          working.remove(id);
        }
        perform(bench.decide(event));
      }
    }

    private void restart() {
      update.clear();
      perform(bench.takeOver());
    }

    private void perform(List<AttemptEffect> effects) {
      checkStatuses();
      for (AttemptEffect effect : effects) {
        AttemptId id = effect.attempt();
        if (effect instanceof AttemptEffect.Await) {
          say(id, TaskReports.progress(Phase.QUEUED, "no slot"));
          newsOf(id).add(new AttemptEvent.Placed(id, placement()));
        } else if (effect instanceof AttemptEffect.Start) {
          assertThat(started.add(id)).as("first start of %s", id).isTrue();
          assertThat(ended).doesNotContain(id);
          working.add(id);
          newsOf(id).add(new AttemptEvent.Created(id, ByteString.EMPTY));
          work(id);
        } else if (effect instanceof AttemptEffect.Find) {
          work(id);
        } else if (effect instanceof AttemptEffect.Stop) {
          say(id, TaskReports.aborted());
        }
      }
    }

    private void work(AttemptId id) {
      say(id, TaskReports.progress(Phase.RUNNING, "step " + random.nextInt(2)));
      if (random.nextInt(4) == 0) {
        newsOf(id).add(new AttemptEvent.GaveUp(id, TaskReports.retryableSystemFailure("Lost", "")));
      } else {
        say(id, TaskReports.succeeded(Data.getDefaultInstance()));
      }
    }

    /** The only status after a final one is the answer to an abort that crossed it. */
    private void checkStatuses() {
      for (; checked < bench.statuses().size(); checked++) {
        TaskStatus status = bench.statuses().get(checked);
        AttemptId id = status.getAttempt();
        AttemptReport report = status.getReport();
        if (ended.contains(id) && bench.statuses().subList(0, checked).contains(status)) {
          assertThat(aborted).contains(id);
          continue;
        }
        assertThat(bench.statuses().subList(0, checked))
            .noneMatch(e -> e.getAttempt().equals(id) && e.getVersion() >= status.getVersion());
        if (ended.contains(id)) {
          assertThat(aborted).contains(id);
          assertThat(status.getVersion()).isEqualTo(Integer.MAX_VALUE);
        } else if (TaskReports.isFinal(report)) {
          ended.add(id);
          boolean admitsDoubt =
              report.getStopUnconfirmed() || report.getError().getCode().equals("OutcomeUnknown");
          assertThat(admitsDoubt || !working.contains(id)).as("%s has stopped", id).isTrue();
        }
      }
    }

    private Placement placement() {
      return Placement.newBuilder().setClaims(random.nextBoolean()).build();
    }

    private void say(AttemptId id, AttemptReport report) {
      newsOf(id).add(new AttemptEvent.Reported(id, report));
    }

    private Deque<AttemptEvent> newsOf(AttemptId id) {
      return update.computeIfAbsent(id, any -> new ArrayDeque<>());
    }
  }
}
