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
import turboprop.admin.testing.Stage;
import turboprop.admin.testing.Story;
import turboprop.v1.SignalRequested;
import turboprop.v1.Transition;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

@QuarkusTest
class SignalsTest {
  private static final LiteralType INTEGER = Types.simple(SimpleType.INTEGER);
  private static final LiteralType STRING = Types.simple(SimpleType.STRING);

  private final Stage stage;
  private final AdminClient client;

  SignalsTest(Stage stage, AdminClient client) {
    this.stage = stage;
    this.client = client;
  }

  @Test
  void aSignalIsListedOnceAskedForAndSetOnlyOnce() {
    Story story = stage.execution().begins();
    refused(INVALID_ARGUMENT, () -> set(story, "bonus", Literals.of(5))).contains("no gate");
    stage.record(ask(story, "bonus", INTEGER));
    assertThat(list(story, "")).singleElement().matches(signal -> !signal.hasValue());

    refused(INVALID_ARGUMENT, () -> set(story, "bonus", Literals.of("5"))).contains("integer");
    set(story, "bonus", Literals.of(5));
    set(story, "bonus", Literals.of(5));
    refused(FAILED_PRECONDITION, () -> set(story, "bonus", Literals.of(6))).contains("different");

    assertThat(list(story, "eq(signal_id,bonus)").get(0).getValue()).isEqualTo(Literals.of(5));
    assertThat(list(story, "eq(signal.signal_id,other)")).isEmpty();
    var told = stage.answers(story, 1).get(0).getSignalSet();
    assertThat(told.getSignalId()).isEqualTo("bonus");
    assertThat(told.getValue().getInline().getLiteralsOrThrow("value")).isEqualTo(Literals.of(5));
  }

  @Test
  void theValueIsTestedAgainstTheTypeAndNotTheOtherWayRound() {
    Story story = stage.execution().begins();
    stage.record(ask(story, "either", Types.unionOf(INTEGER, STRING)));

    set(story, "either", Literals.of("text"));

    assertThat(list(story, "").get(0).getValue()).isEqualTo(Literals.of("text"));
  }

  @Test
  void aValueSetBeforeTheExecutionIsPlacedReachesTheGate() {
    Story story = stage.execution();
    stage.sql("update admin.executions set cluster = '' where name = $1", story.id().getName());
    var early = SignalGetOrCreateRequest.newBuilder().setId(id(story, "go")).setType(INTEGER);
    assertThat(client.signals().getOrCreateSignal(early.build()).getType()).isEqualTo(INTEGER);
    set(story, "go", Literals.of(1));

    stage.record(ask(story.begins(), "go", INTEGER));

    assertThat(stage.answers(story, 1).get(0).getSignalSet().getSignalId()).isEqualTo("go");
  }

  @Test
  void anyIdAndALargeValuePass() {
    String id = "a\0'" + "é".repeat(5000);
    Literal value = Literals.of("v".repeat(2_000_000));
    Story story = stage.execution().begins();
    stage.record(ask(story, id, STRING));

    set(story, id, value);

    Signal signal = list(story, "").get(0);
    assertThat(signal.getId().getSignalId()).isEqualTo(id);
    assertThat(signal.getValue().equals(value)).isTrue();
    assertThat(stage.answers(story, 1).get(0).getSignalSet().getValue().hasBlob()).isTrue();
  }

  @Test
  void anExecutionThatHasEndedOrDoesNotExistTakesNoValue() {
    Story story = ask(stage.execution().begins(), "late", INTEGER);
    stage.record(story.becomes(WorkflowExecution.Phase.ABORTED));

    refused(FAILED_PRECONDITION, () -> set(story, "late", Literals.of(1))).contains("has ended");
    refused(NOT_FOUND, () -> set(new Story("no", "such"), "late", Literals.of(1)));
  }

  @Test
  void anOverdueGateIsToldWhenItsSignalWasSetOrThatItWasNot() {
    Story story = ask(stage.execution().begins(), "go", INTEGER);
    var overdue =
        SignalRequested.newBuilder()
            .setSignalId("go")
            .setType(INTEGER)
            .setOverdueGate(Story.by("g"));
    stage.record(story.then(Transition.newBuilder().setSignalRequested(overdue)));
    assertThat(stage.answers(story, 1).get(0).getSignalUnset().getRequester())
        .isEqualTo(Story.by("g"));

    set(story, "go", Literals.of(1));
    assertThat(stage.answers(story, 2).get(1).getSignalSet().hasSetAt()).isTrue();

    // The answer comes from the row, whatever became of the first news.
    stage.sql(
        "update admin.signals set updated_at = to_timestamp(5) where execution_id = (select id from admin.executions where name = $1)",
        story.id().getName());
    stage.record(story.then(Transition.newBuilder().setSignalRequested(overdue)));
    assertThat(stage.answers(story, 3).get(2).getSignalSet().getSetAt().getSeconds()).isEqualTo(5);
  }

  private static Story ask(Story story, String id, LiteralType type) {
    return story.then(
        Transition.newBuilder()
            .setSignalRequested(SignalRequested.newBuilder().setSignalId(id).setType(type)));
  }

  private static SignalIdentifier id(Story story, String id) {
    return SignalIdentifier.newBuilder().setExecutionId(story.id()).setSignalId(id).build();
  }

  private void set(Story story, String id, Literal value) {
    client
        .signals()
        .setSignal(SignalSetRequest.newBuilder().setId(id(story, id)).setValue(value).build());
  }

  private List<Signal> list(Story story, String filters) {
    var request = SignalListRequest.newBuilder().setWorkflowExecutionId(story.id()).setLimit(10);
    return client.signals().listSignals(request.setFilters(filters).build()).getSignalsList();
  }
}
