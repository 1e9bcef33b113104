package turboprop.admin.history.signal;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;

import flyteidl.admin.Signal;
import flyteidl.admin.SignalGetOrCreateRequest;
import flyteidl.admin.SignalListRequest;
import flyteidl.admin.SignalSetRequest;
import flyteidl.core.Literal;
import flyteidl.core.LiteralType;
import flyteidl.core.SignalIdentifier;
import flyteidl.core.SimpleType;
import flyteidl.core.WorkflowExecution;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TransitionScript;
import turboprop.v1.SignalRequested;
import turboprop.v1.Transition;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

@QuarkusTest
class SignalStoreTest {
  private static final LiteralType INTEGER = Types.simple(SimpleType.INTEGER);
  private static final LiteralType STRING = Types.simple(SimpleType.STRING);

  private final FakeCluster fakeCluster;
  private final AdminClient client;

  SignalStoreTest(FakeCluster fakeCluster, AdminClient client) {
    this.fakeCluster = fakeCluster;
    this.client = client;
  }

  @Test
  void aSignalIsListedOnceAskedForAndSetOnlyOnce() {
    TransitionScript script = fakeCluster.execution().begins();
    refused(INVALID_ARGUMENT, () -> set(script, "bonus", Literals.of(5))).contains("no gate");
    fakeCluster.record(ask(script, "bonus", INTEGER));
    assertThat(list(script, "")).singleElement().matches(signal -> !signal.hasValue());

    refused(INVALID_ARGUMENT, () -> set(script, "bonus", Literals.of("5"))).contains("integer");
    set(script, "bonus", Literals.of(5));
    set(script, "bonus", Literals.of(5));
    refused(FAILED_PRECONDITION, () -> set(script, "bonus", Literals.of(6))).contains("different");

    assertThat(list(script, "eq(signal_id,bonus)").get(0).getValue()).isEqualTo(Literals.of(5));
    assertThat(list(script, "eq(signal.signal_id,other)")).isEmpty();
    var told = fakeCluster.answers(script, 1).get(0).getSignalSet();
    assertThat(told.getSignalId()).isEqualTo("bonus");
    assertThat(told.getValue().getInline().getLiteralsOrThrow("value")).isEqualTo(Literals.of(5));
  }

  @Test
  void theValueIsTestedAgainstTheTypeAndNotTheOtherWayRound() {
    TransitionScript script = fakeCluster.execution().begins();
    fakeCluster.record(ask(script, "either", Types.unionOf(INTEGER, STRING)));

    set(script, "either", Literals.of("text"));

    assertThat(list(script, "").get(0).getValue()).isEqualTo(Literals.of("text"));
  }

  @Test
  void aValueSetBeforeTheExecutionIsPlacedReachesTheGate() {
    TransitionScript script = fakeCluster.execution();
    fakeCluster.sql(
        "update admin.executions set cluster = '' where name = $1", script.id().getName());
    var early = SignalGetOrCreateRequest.newBuilder().setId(id(script, "go")).setType(INTEGER);
    assertThat(client.signals().getOrCreateSignal(early.build()).getType()).isEqualTo(INTEGER);
    set(script, "go", Literals.of(1));

    fakeCluster.record(ask(script.begins(), "go", INTEGER));

    assertThat(fakeCluster.answers(script, 1).get(0).getSignalSet().getSignalId()).isEqualTo("go");
  }

  @Test
  void anyIdAndALargeValuePass() {
    String id = "a\0'" + "é".repeat(5000);
    Literal value = Literals.of("v".repeat(2_000_000));
    TransitionScript script = fakeCluster.execution().begins();
    fakeCluster.record(ask(script, id, STRING));

    set(script, id, value);

    Signal signal = list(script, "").get(0);
    assertThat(signal.getId().getSignalId()).isEqualTo(id);
    assertThat(signal.getValue().equals(value)).isTrue();
    assertThat(fakeCluster.answers(script, 1).get(0).getSignalSet().getValue().hasBlob()).isTrue();
  }

  @Test
  void anExecutionThatHasEndedOrDoesNotExistTakesNoValue() {
    TransitionScript script = ask(fakeCluster.execution().begins(), "late", INTEGER);
    fakeCluster.record(script.becomes(WorkflowExecution.Phase.ABORTED));

    refused(FAILED_PRECONDITION, () -> set(script, "late", Literals.of(1))).contains("has ended");
    refused(NOT_FOUND, () -> set(new TransitionScript("no", "such"), "late", Literals.of(1)));
  }

  @Test
  void anOverdueGateIsToldWhenItsSignalWasSetOrThatItWasNot() {
    TransitionScript script = ask(fakeCluster.execution().begins(), "go", INTEGER);
    var overdue =
        SignalRequested.newBuilder()
            .setSignalId("go")
            .setType(INTEGER)
            .setOverdueGate(TransitionScript.by("g"));
    fakeCluster.record(script.then(Transition.newBuilder().setSignalRequested(overdue)));
    assertThat(fakeCluster.answers(script, 1).get(0).getSignalUnset().getRequester())
        .isEqualTo(TransitionScript.by("g"));

    set(script, "go", Literals.of(1));
    assertThat(fakeCluster.answers(script, 2).get(1).getSignalSet().hasSetAt()).isTrue();

    // The answer comes from the row, whatever became of the first news.
    fakeCluster.sql(
        "update admin.signals set updated_at = to_timestamp(5) where execution_id = (select id from admin.executions where name = $1)",
        script.id().getName());
    fakeCluster.record(script.then(Transition.newBuilder().setSignalRequested(overdue)));
    assertThat(fakeCluster.answers(script, 3).get(2).getSignalSet().getSetAt().getSeconds())
        .isEqualTo(5);
  }

  private static TransitionScript ask(TransitionScript script, String id, LiteralType type) {
    return script.then(
        Transition.newBuilder()
            .setSignalRequested(SignalRequested.newBuilder().setSignalId(id).setType(type)));
  }

  private static SignalIdentifier id(TransitionScript script, String id) {
    return SignalIdentifier.newBuilder().setExecutionId(script.id()).setSignalId(id).build();
  }

  private void set(TransitionScript script, String id, Literal value) {
    client
        .signals()
        .setSignal(SignalSetRequest.newBuilder().setId(id(script, id)).setValue(value).build());
  }

  private List<Signal> list(TransitionScript script, String filters) {
    var request = SignalListRequest.newBuilder().setWorkflowExecutionId(script.id()).setLimit(10);
    return client.signals().listSignals(request.setFilters(filters).build()).getSignalsList();
  }
}
