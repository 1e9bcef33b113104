package turboprop.admin.history.recording;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.admin.testing.Story.by;
import static turboprop.admin.testing.Story.data;

import flyteidl.core.WorkflowExecution;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.Stage;
import turboprop.admin.testing.Story;
import turboprop.runtime.machine.Records;
import turboprop.v1.LaunchPlansRequested;
import turboprop.v1.SignalRequested;
import turboprop.v1.Transition;

@QuarkusTest
class SetAsideTransitionsTest {
  private static final int NO_PARTITION = -1;

  private final Stage stage;
  private final SetAsideTransitions setAside;

  SetAsideTransitionsTest(Stage stage, SetAsideTransitions setAside) {
    this.stage = stage;
    this.setAside = setAside;
  }

  @Test
  void requestThatHasNoRefusalAbortsItsExecution() {
    for (Transition.Builder request :
        List.of(
            signalRequest(),
            Transition.newBuilder()
                .setLaunchPlansRequested(
                    LaunchPlansRequested.newBuilder().setRequester(by("n0"))))) {
      Story story = running();
      lose(story.then(request));

      assertThat(stage.answers(story, 1).get(0).getAbortRequested().getCause())
          .contains("Admin could not", "a fault");
      assertThat(stage.seen(story).getClosure().getPhase())
          .isEqualTo(WorkflowExecution.Phase.ABORTING);
    }
  }

  @Test
  void executionWhoseOutcomeIsLostStillEnds() {
    Story story = running();
    lose(story.succeeds(data(1)));

    var closure = stage.seen(story).getClosure();
    assertThat(closure.getPhase()).isEqualTo(WorkflowExecution.Phase.FAILED);
    assertThat(closure.getError().getMessage()).contains("ended as SUCCEEDED", "a fault");
  }

  @Test
  void recordIsKeptEvenIfItsExecutionCannotBeEnded() {
    Story story = running();
    stage.sql("update admin.executions set inputs = 'junk' where name = $1", story.id().getName());
    Arrival arrival = lose(story.then(signalRequest()));

    assertThat(
            stage
                .sql(
                    "select 1 from admin.set_aside_transitions"
                        + " where kafka_partition = $1 and kafka_offset = $2",
                    arrival.partition(),
                    arrival.offset())
                .size())
        .isEqualTo(1);
  }

  @Test
  void transitionUnderAnotherKeyIsUnreadable() {
    var value = running().succeeds(data(1)).news().get(0).toByteString();
    assertThatThrownBy(new Arrival(0, 0, "another", value)::transition).hasMessageContaining("key");
  }

  private Story running() {
    Story story = stage.execution().begins();
    stage.record(story);
    return story;
  }

  private Arrival lose(Story story) {
    Arrival arrival =
        new Arrival(
            NO_PARTITION,
            story.id().hashCode(),
            Records.key(story.id()),
            story.news().get(0).toByteString());
    setAside
        .keep(arrival, new IllegalStateException("a fault"))
        .await()
        .atMost(Duration.ofMinutes(1));
    return arrival;
  }

  private static Transition.Builder signalRequest() {
    return Transition.newBuilder()
        .setSignalRequested(SignalRequested.newBuilder().setSignalId("go"));
  }
}
