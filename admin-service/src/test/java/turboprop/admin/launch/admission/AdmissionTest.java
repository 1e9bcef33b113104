package turboprop.admin.launch.admission;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.Launchpad.eventually;

import flyteidl.admin.ConcurrencyLimitBehavior;
import flyteidl.core.Identifier;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.test.junit.QuarkusTest;
import io.vertx.mutiny.sqlclient.Pool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.outbox.Outbox;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.launch.launcher.Launchpad;
import turboprop.admin.launch.settings.Budgets;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.Heartbeater;
import turboprop.v1.AttemptId;
import turboprop.v1.BudgetOverrun;
import turboprop.v1.ListQueueRequest;
import turboprop.v1.ListQueueResponse;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** The projects named here have their limits in {@code admin.yaml}. */
@QuarkusTest
class AdmissionTest {
  private final AdminClient client;
  private final Launchpad pad;
  private final Heartbeater heartbeats;
  private final MeterRegistry meters;
  private final Supplier<Admission> anotherReplica;

  AdmissionTest(
      AdminClient client,
      Launchpad pad,
      Heartbeater heartbeats,
      MeterRegistry meters,
      @ReactiveDataSource("admin") Pool pool,
      Outbox outbox,
      Clusters clusters,
      AdmissionLimits limits) {
    this.client = client;
    this.pad = pad;
    this.heartbeats = heartbeats;
    this.meters = meters;
    this.anotherReplica =
        () -> new Admission(pool, outbox, clusters, limits, new SimpleMeterRegistry());
  }

  @BeforeEach
  void clusterIsUp() {
    heartbeats.up("default");
  }

  @Test
  void urgentExecutionOvertakesFiftyThatWait() {
    Identifier plan = pad.plan("two-at-once");
    var first = pad.launch(plan);
    var second = pad.launch(plan);
    assertThat(pad.accepted(second).getNextSequence()).isEqualTo(1);
    var patient =
        Stream.generate(() -> pad.launchLabelled(plan, Budgets.LABEL, "low")).limit(50).toList();
    var urgent = pad.launchLabelled(plan, Budgets.LABEL, "high");

    assertThat(pad.transition(urgent, 1).getExecutionChanged().getReason())
        .isEqualTo("Waiting for room in two-at-once/development, which is at its limit of 2");
    assertThat(pad.get(urgent).getClosure().getPhase()).isEqualTo(WorkflowExecution.Phase.QUEUED);
    assertThat(pad.explain(urgent).getQueuePosition()).isEqualTo(1);
    assertThat(pad.explain(patient.get(49)).getQueuePosition()).isEqualTo(51);
    var asked = ListQueueRequest.newBuilder().setProject("two-at-once").setLimit(2);
    var queue = client.turboprop().listQueue(asked.build());
    assertThat(queue.getTotal()).isEqualTo(51);
    assertThat(queue.getExecutionsList())
        .extracting(ListQueueResponse.Waiting::getId)
        .containsExactly(urgent, patient.get(0));
    assertThat(queue.getExecutions(0).getLaunchPlan()).isEqualTo(plan);
    assertThat(queue.getExecutions(0).getWaitingFor()).startsWith("room in two-at-once");
    assertThat(client.turboprop().listQueue(asked.setDomain("staging").build()).getTotal())
        .isZero();
    pad.accepted(pad.launch(pad.plan(client.newProject())));
    pad.startEagerNode(first);
    pad.accepted(pad.launchLabelled(plan, "eager-exec", first.getName()));

    pad.succeed(first);
    assertThat(pad.accepted(urgent).getNextSequence()).isEqualTo(2);
    assertThat(patient).noneMatch(pad::isPlaced);

    pad.terminate(patient.get(0), "no longer needed");
    assertThat(
            pad.reaches(patient.get(0), WorkflowExecution.Phase.ABORTED)
                .getClosure()
                .getAbortMetadata()
                .getCause())
        .isEqualTo("no longer needed");
    pad.succeed(second);
    pad.accepted(patient.get(1));
    assertThat(patient).filteredOn(pad::isPlaced).containsExactly(patient.get(1));
  }

  @Test
  void limitIsExactWithManyCallersAndReplicas() {
    Identifier plan =
        pad.plan(client.newProject(), spec -> spec.getConcurrencyPolicyBuilder().setMax(3));
    List<Admission> replicas = Stream.generate(anotherReplica).limit(3).toList();
    List<WorkflowExecutionIdentifier> unfinished =
        new ArrayList<>(
            atOnce(
                12,
                () -> {
                  var id = pad.launch(plan);
                  replicas.forEach(Admission::nudge);
                  return id;
                }));
    while (!unfinished.isEmpty()) {
      int room = Math.min(3, unfinished.size());
      var running =
          eventually(
              () -> unfinished.stream().filter(pad::isPlaced).toList(),
              placed -> placed.size() >= room);
      assertThat(running).hasSize(room);
      running.forEach(
          id -> {
            pad.succeed(id);
            replicas.forEach(Admission::nudge);
          });
      unfinished.removeAll(running);
    }
  }

  @Test
  void skipIsExactWithManyCallers() {
    Identifier plan =
        pad.plan(
            client.newProject(),
            spec ->
                spec.getConcurrencyPolicyBuilder()
                    .setMax(2)
                    .setBehavior(ConcurrencyLimitBehavior.CONCURRENCY_LIMIT_BEHAVIOR_SKIP));
    List<Status.Code> codes =
        atOnce(
            12,
            () -> {
              try {
                pad.launch(plan);
                return Status.Code.OK;
              } catch (StatusRuntimeException e) {
                return e.getStatus().getCode();
              }
            });
    assertThat(codes)
        .containsOnly(Status.Code.OK, Status.Code.ALREADY_EXISTS)
        .filteredOn(Status.Code.OK::equals)
        .hasSize(2);
  }

  @Test
  void overrunIsAnEventAndAMetric() {
    Identifier plan =
        pad.plan(client.newProject(), spec -> spec.getConcurrencyPolicyBuilder().setMax(1));
    var first = pad.launch(plan);
    pad.accepted(first);
    var late = pad.launchLabelled(plan, Budgets.LABEL, "1ms");
    var unbudgeted = pad.launchLabelled(plan, Budgets.LABEL, "0");
    pad.transition(unbudgeted, 1);
    double lateAdmissions = overruns("admission");
    double lateSlots = overruns("slot");

    pad.succeed(first);
    assertThat(pad.accepted(late).getNextSequence()).isEqualTo(3);
    assertThat(pad.transition(late, 2).getBudgetOverrun().getBudget())
        .isEqualTo(Times.proto(Duration.ofMillis(1)));
    pad.succeed(late);
    assertThat(pad.accepted(unbudgeted).getNextSequence()).isEqualTo(2);
    BudgetOverrun.Builder forSlot =
        BudgetOverrun.newBuilder().setAttempt(AttemptId.newBuilder().setNodeId("n0"));
    pad.report(unbudgeted, Transition.newBuilder().setBudgetOverrun(forSlot));
    eventually(() -> overruns("slot"), count -> count > lateSlots);
    assertThat(overruns("admission")).isEqualTo(lateAdmissions + 1);
    assertThat(meters.timer("turboprop.admin.admission_wait").count()).isGreaterThanOrEqualTo(3);
  }

  private double overruns(String queue) {
    return meters.counter("turboprop.admin.budget_overrun", "queue", queue).count();
  }

  private static <T> List<T> atOnce(int callers, Supplier<T> call) {
    return IntStream.range(0, callers)
        .mapToObj(caller -> CompletableFuture.supplyAsync(call, work -> new Thread(work).start()))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }
}
