package turboprop.gateway.core.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import flyteidl.core.TaskExecution.Phase;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Uni;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.gateway.core.attempt.AttemptEffect;
import turboprop.gateway.core.attempt.AttemptEvent;
import turboprop.gateway.core.attempt.Bench;
import turboprop.gateway.core.routing.Router;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.Reservation;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.Runner;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.runner.SlotQueue;
import turboprop.gateway.core.runner.TaskPlugin;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.runtime.machine.Records;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.state.v1.Placement;
import turboprop.v1.AbortAttempt;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.v1.InstanceStatus;
import turboprop.v1.TaskCommand;

/** The shell and the machine together, around a runner with one slot whose work is a sync call. */
class GatewayShellTest implements EventSink<AttemptEvent> {
  private final Bench bench = new Bench();
  private final Calls calls = new Calls();
  private final BlockingQueue<AttemptEvent> mail = new LinkedBlockingQueue<>();
  private final List<Runnable> ifLost = new ArrayList<>();
  private final GatewayShell shell;

  GatewayShellTest(@TempDir Path root) {
    Placement sync = Placement.newBuilder().setRunner("agent").setSync(true).build();
    Router router = (attempt, wait) -> Uni.createFrom().item(sync);
    var files = new TaskFiles(new FolderBlobStore(root));
    shell =
        new GatewayShell(
            "default",
            new AttemptDispatcher(router, List.of(calls), files, new SimpleMeterRegistry()));
  }

  @Test
  void withRoomTheFirstDecisionStartsTheWorkAndALongCallIsReportedRunning() {
    launch(1, "a");
    assertThat(calls.open).containsOnlyKeys("a");
    decideUntil(() -> latest("a").getPhase() == Phase.RUNNING);
    calls.answer("a");
    decideUntil(() -> shell.liveAttempts() == 0);
    assertThat(latest("a").getPhase()).isEqualTo(Phase.SUCCEEDED);
  }

  @Test
  void withoutRoomItSaysWhyAndStartsLater() {
    launch(1, "a");
    launch(2, "b");
    decideUntil(() -> latest("b").getReason().equals("full"));
    calls.answer("a");
    decideUntil(() -> calls.open.containsKey("b"));
  }

  @Test
  void progressThatSaysNothingNewCostsNoDecision() {
    launch(1, "a");
    decideUntil(() -> latest("a").getPhase() == Phase.RUNNING);
    RunObserver observer = Objects.requireNonNull(calls.open.get("a")).observer();
    for (String reason : List.of("one", "one", "two", "two", "one")) {
      observer.report(TaskReports.progress(Phase.RUNNING, reason));
    }
    assertThat(mail)
        .map(event -> ((AttemptEvent.Reported) event).report().getReason())
        .containsExactly("one", "two", "one");
  }

  @Test
  void repeatsAndAbortsLeakNoSlot() {
    launch(1, "a");
    launch(2, "b");
    calls.answer("a");
    consume(Samples.command(3, "b").setAbort(AbortAttempt.getDefaultInstance()));
    decideUntil(() -> shell.liveAttempts() == 0);
    launch(1, "a");

    assertThat(calls.open).isEmpty();
    assertThat(calls.slots.usage().getUsed()).isZero();
  }

  @Test
  void aHandOverWaitsForCallsInFlightAndStartsNoOthers() {
    launch(1, "a");
    launch(2, "b");
    var quiet = shell.quiesce(Set.of(partition())).subscribeAsCompletionStage();
    assertThat(quiet).isNotDone();
    calls.answer("a");
    assertThat(quiet).isDone();
    decideUntil(() -> latest("a").getPhase() == Phase.SUCCEEDED);
    assertThat(calls.open).isEmpty();

    shell.released(Set.of(partition()));
    mail.clear();
    perform(bench.takeOver());
    decideUntil(() -> calls.open.containsKey("b"));
  }

  @Test
  void aCommandForAnotherClusterIsRefused() {
    TaskCommand.Builder command = Samples.command(1, "a").setLaunch(Samples.launch());
    command.getExecutionBuilder().setCluster("no such topic");
    assertThatThrownBy(() -> shell.read("commands", command.build().toByteArray()))
        .hasMessageContaining("no execution of cluster default");
  }

  @Test
  void workWhoseHandleIsLostIsDiscarded() {
    launch(1, "a");
    Objects.requireNonNull(calls.open.get("a")).observer().created(ByteString.EMPTY);
    assertThat(calls.discarded).isEmpty();
    ifLost.forEach(Runnable::run);
    assertThat(calls.discarded).containsExactly("a");
  }

  @Test
  void workWhoseLaunchTheDatabaseLostIsStoppedByItsHandleOrElseSoughtByEveryRunner() {
    Runnable failOver = bench.backUp();
    launch(1, "a");
    Objects.requireNonNull(calls.open.get("a")).observer().created(ByteString.copyFromUtf8("job"));
    shell.released(Set.of(partition()));
    mail.clear();
    failOver.run();

    perform(bench.takeOverAfterLoss());
    List<String> nodes = List.of("a", "b");
    for (String node : nodes) {
      var launch = Samples.command(nodes.indexOf(node) + 1, node).setLaunch(Samples.launch());
      perform(
          bench.afterLoss(
              Optional.of(new AttemptEvent.Commanded(launch.build(), Optional.empty()))));
    }
    decideUntil(() -> shell.liveAttempts() == 0);

    assertThat(calls.stopped).containsExactly("job", "unrecorded b");
    assertThat(latest("a").getError().getCode()).isEqualTo("StateLost");
  }

  @Override
  public void send(AttemptEvent event, Runnable lost) {
    send(event);
    ifLost.add(lost);
  }

  @Override
  public String entity() {
    return Records.entity(Samples.EXECUTION);
  }

  @Override
  public int partition() {
    return 0;
  }

  @Override
  public void send(AttemptEvent event) {
    mail.add(event);
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  private void launch(int sequence, String node) {
    consume(Samples.command(sequence, node).setLaunch(Samples.launch()));
  }

  private void consume(TaskCommand.Builder command) {
    var event = new AttemptEvent.Commanded(command.build(), Optional.empty());
    perform(bench.decide(shell.prepare(event)));
  }

  private void decideUntil(BooleanSupplier condition) {
    try {
      while (!condition.getAsBoolean()) {
        perform(bench.decide(Objects.requireNonNull(mail.poll(1, TimeUnit.MINUTES), "No news")));
      }
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private void perform(List<AttemptEffect> effects) {
    effects.forEach(effect -> shell.perform(effect, this));
  }

  private AttemptReport latest(String node) {
    return bench.statuses().stream()
        .filter(status -> status.getAttempt().getNodeId().equals(node))
        .map(status -> status.getReport())
        .reduce(AttemptReport.getDefaultInstance(), (earlier, later) -> later);
  }

  private static final class Calls implements Runner {
    private record Call(Slot slot, RunObserver observer) {}

    final SlotQueue slots = new SlotQueue(1, InstantSource.system());
    final Map<String, Call> open = new LinkedHashMap<>();
    final List<String> discarded = new ArrayList<>();

    final List<String> stopped = new ArrayList<>();

    void answer(String node) {
      Call call = Objects.requireNonNull(open.remove(node));
      call.slot().release();
      call.observer().report(TaskReports.succeeded(Data.getDefaultInstance()));
    }

    @Override
    public String name() {
      return "agent";
    }

    @Override
    public List<TaskPlugin> plugins() {
      return List.of();
    }

    @Override
    public Uni<Reservation> reserve(Attempt attempt, Placement placement, AttemptWait wait) {
      return slots.reserve(attempt, wait, "full").map(slot -> new Reservation(placement, slot));
    }

    @Override
    public AttemptRun start(Attempt attempt, Reservation reservation, RunObserver observer) {
      open.put(attempt.id().getNodeId(), new Call(reservation.slot(), observer));
      return new AttemptRun() {
        @Override
        public void stop() {}

        @Override
        public void detach() {}

        @Override
        public void discard() {
          discarded.add(attempt.id().getNodeId());
        }
      };
    }

    @Override
    public AttemptRun find(
        Attempt attempt, Placement placement, Optional<ByteString> handle, RunObserver observer) {
      String job = handle.orElseThrow().toStringUtf8();
      return new AttemptRun() {
        @Override
        public void stop() {
          stopped.add(job);
          observer.report(TaskReports.aborted());
        }

        @Override
        public void detach() {}
      };
    }

    @Override
    public Uni<Void> stopUnrecorded(Attempt attempt) {
      stopped.add("unrecorded " + attempt.id().getNodeId());
      return Uni.createFrom().voidItem();
    }

    @Override
    public void describe(InstanceStatus.Builder heartbeat) {}
  }
}
