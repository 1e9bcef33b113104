package turboprop.admin.history.recording;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.admin.testing.TransitionScript.by;
import static turboprop.admin.testing.TransitionScript.data;

import flyteidl.core.WorkflowExecution;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.machine.Records;
import turboprop.v1.LaunchPlansRequested;
import turboprop.v1.SignalRequested;
import turboprop.v1.Transition;

@QuarkusTest
class SetAsideTransitionsTest {
  private static final int NO_PARTITION = -1;

  private final FakeCluster fakeCluster;
  private final SetAsideTransitions setAside;

  SetAsideTransitionsTest(FakeCluster fakeCluster, SetAsideTransitions setAside) {
    this.fakeCluster = fakeCluster;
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
      TransitionScript script = running();
      lose(script.then(request));

      assertThat(fakeCluster.answers(script, 1).get(0).getAbortRequested().getCause())
          .contains("Admin could not", "a fault");
      assertThat(fakeCluster.seen(script).getClosure().getPhase())
          .isEqualTo(WorkflowExecution.Phase.ABORTING);
    }
  }

  @Test
  void executionWhoseOutcomeIsLostStillEnds() {
    TransitionScript script = running();
    lose(script.succeeds(data(1)));

    var closure = fakeCluster.seen(script).getClosure();
    assertThat(closure.getPhase()).isEqualTo(WorkflowExecution.Phase.FAILED);
    assertThat(closure.getError().getMessage()).contains("ended as SUCCEEDED", "a fault");
  }

  @Test
  void recordIsKeptEvenIfItsExecutionCannotBeEnded() {
    TransitionScript script = running();
    fakeCluster.sql(
        "update admin.executions set inputs = 'junk' where name = $1", script.id().getName());
    ConsumerRecord<String, byte[]> record = lose(script.then(signalRequest()));

    assertThat(
            fakeCluster
                .sql(
                    "select 1 from admin.set_aside_transitions"
                        + " where kafka_partition = $1 and kafka_offset = $2",
                    record.partition(),
                    record.offset())
                .size())
        .isEqualTo(1);
  }

  @Test
  void transitionUnderAnotherKeyIsUnreadable() {
    var value = running().succeeds(data(1)).news().get(0).toByteArray();
    assertThatThrownBy(
            () -> TransitionRecords.read(new ConsumerRecord<>("", 0, 0, "another", value)))
        .hasMessageContaining("key");
  }

  private TransitionScript running() {
    TransitionScript script = fakeCluster.execution().begins();
    fakeCluster.record(script);
    return script;
  }

  private ConsumerRecord<String, byte[]> lose(TransitionScript script) {
    ConsumerRecord<String, byte[]> record =
        new ConsumerRecord<>(
            "",
            NO_PARTITION,
            script.id().hashCode(),
            Records.key(script.id()),
            script.news().get(0).toByteArray());
    setAside
        .keep(record, new IllegalStateException("a fault"))
        .await()
        .atMost(Duration.ofMinutes(1));
    return record;
  }

  private static Transition.Builder signalRequest() {
    return Transition.newBuilder()
        .setSignalRequested(SignalRequested.newBuilder().setSignalId("go"));
  }
}
