package turboprop.propeller.engine.restore;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.propeller.engine.Engine;
import turboprop.propeller.engine.EngineEvent;
import turboprop.propeller.engine.run.BlobJob;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.Tuning;
import turboprop.propeller.sim.World;
import turboprop.runtime.machine.ContentNames;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.EntityActivity;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Outgoing;
import turboprop.state.v1.RunAttempt;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunWork;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.ExecutionRef;
import turboprop.v1.TaskCommand;
import turboprop.v1.TaskStatus;
import turboprop.v1.Transition;

class PartialRestorationTest {
  private static final ByteString JUNK = ByteString.fromHex("ff");
  private static final ExecutionRef REF = Records.execution("p/d/name/uid", "east");

  private final World world = World.calm();
  private final Engine engine = new Engine(Tuning.configured("systemRetries: 3"));

  @ParameterizedTest
  @ValueSource(strings = {"accepted", "workflow", "node/done"})
  void anExecutionWithADamagedRowStopsItsTasksAndFails(String row) {
    world.gateway.hold("wake");
    Flow inner = Flow.of("inner", Call.of("a", new Op.Task("a").hanging(1)));
    Flow flow =
        Flow.of("w", Call.task("done"), Call.task("wake"), Call.of("sub", new Op.Sub(inner)));
    History run = world.launch(flow, 1);
    world.settle();
    world.damage(row);
    world.restart();
    world.gateway.attemptAt("wake").work();
    world.finish();

    assertThat(run.error().getCode()).isEqualTo("StateUnreadable");
    assertThat(run.phases()).containsEntry("sub", "ABORTED").containsEntry("sub-0-a", "ABORTED");
    assertThat(world.gateway.running()).isEmpty();
  }

  @Test
  void withOnlyATaskLeftThatIsStoppedUnderNumbersThatAreNoRepeats()
      throws InvalidProtocolBufferException {
    RunState task =
        RunState.newBuilder()
            .setNodeId("a")
            .setParentRow("node/sub")
            .setWork(RunWork.TASK)
            .setStage(RunStage.WORKING)
            .setAttempt(RunAttempt.newBuilder().setOutstanding(true))
            .build();
    var rows =
        Map.of(
            "progress",
            JUNK,
            "accepted",
            JUNK,
            "workflow",
            JUNK,
            "node/sub",
            JUNK,
            "node/a",
            task.toByteString());
    Execution state = engine.restore(() -> REF, rows, world.store);
    var decision = new Decision<BlobJob<?>>(Instant.EPOCH, new ContentNames("/store"));
    engine.onTakeover(state, decision);

    TaskCommand command = TaskCommand.parseFrom(decision.records().get(0).getValue());
    assertThat(command.hasAbort()).isTrue();
    assertThat(command.getExecution()).isEqualTo(REF);
    assertThat(command.getSequence()).isGreaterThan(Integer.MAX_VALUE);

    TaskStatus stopped =
        TaskStatus.newBuilder()
            .setAttempt(AttemptId.newBuilder().setNodeId("a"))
            .setReport(
                AttemptReport.newBuilder().setPhase(flyteidl.core.TaskExecution.Phase.ABORTED))
            .build();
    engine.onEvent(state, new EngineEvent.FromGateway(stopped), decision);
    Outgoing last = decision.records().get(decision.records().size() - 1);
    assertThat(Transition.parseFrom(last.getValue()).getExecutionChanged().getError().getCode())
        .isEqualTo("StateUnreadable");
  }

  @Test
  void aDamagedTombstoneStaysOne() {
    Execution state = engine.restore(() -> REF, Map.of("progress", JUNK), world.store);
    assertThat(state.hasEnded()).isTrue();
    assertThat(engine.activity(state)).isEqualTo(EntityActivity.ENDED);
  }
}
