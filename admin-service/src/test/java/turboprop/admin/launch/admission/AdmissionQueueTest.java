package turboprop.admin.launch.admission;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.LaunchDriver.eventually;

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
import turboprop.admin.base.job.ReplicaJobs;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.launch.launcher.LaunchDriver;
import turboprop.admin.launch.settings.Budgets;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.HeartbeatSender;
import turboprop.v1.AttemptId;
import turboprop.v1.BudgetOverrun;
import turboprop.v1.ListQueueRequest;
import turboprop.v1.ListQueueResponse;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** The projects named here have their limits in {@code admin.yaml}. */
@QuarkusTest
class AdmissionQueueTest {
  private final AdminClient client;
  private final LaunchDriver driver;
  private final HeartbeatSender heartbeats;
  private final MeterRegistry meters;
  private final Supplier<AdmissionQueue> anotherReplica;

  AdmissionQueueTest(
      AdminClient client,
      LaunchDriver driver,
      HeartbeatSender heartbeats,
      MeterRegistry meters,
      @ReactiveDataSource("admin") Pool pool,
      AdminOutbox outbox,
      Clusters clusters,
      AdmissionLimits limits) {
    this.client = client;
    this.driver = driver;
    this.heartbeats = heartbeats;
    this.meters = meters;
    this.anotherReplica =
        () ->
            new AdmissionQueue(
                pool, outbox, clusters, limits, new SimpleMeterRegistry(), new ReplicaJobs().jobs);
  }

  @BeforeEach
  void clusterIsUp() {
    heartbeats.up("default");
  }

  @Test
  void urgentExecutionOvertakesFiftyThatWait() {
    Identifier plan = driver.plan("two-at-once");
    var first = driver.launch(plan);
    var second = driver.launch(plan);
    assertThat(driver.accepted(second).getNextSequence()).isEqualTo(1);
    var patient =
        Stream.generate(() -> driver.launchLabelled(plan, Budgets.LABEL, "low")).limit(50).toList();
    var urgent = driver.launchLabelled(plan, Budgets.LABEL, "high");

    assertThat(driver.transition(urgent, 1).getExecutionChanged().getReason())
        .isEqualTo("Waiting for room in two-at-once/development, which is at its limit of 2");
    assertThat(driver.get(urgent).getClosure().getPhase())
        .isEqualTo(WorkflowExecution.Phase.QUEUED);
    assertThat(driver.explain(urgent).getQueuePosition()).isEqualTo(1);
    assertThat(driver.explain(patient.get(49)).getQueuePosition()).isEqualTo(51);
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
    driver.accepted(driver.launch(driver.plan(client.newProject())));
    driver.startEagerNode(first);
    driver.accepted(driver.launchLabelled(plan, "eager-exec", first.getName()));

    driver.succeed(first);
    assertThat(driver.accepted(urgent).getNextSequence()).isEqualTo(2);
    assertThat(patient).noneMatch(driver::isPlaced);

    driver.terminate(patient.get(0), "no longer needed");
    assertThat(
            driver
                .reaches(patient.get(0), WorkflowExecution.Phase.ABORTED)
                .getClosure()
                .getAbortMetadata()
                .getCause())
        .isEqualTo("no longer needed");
    driver.succeed(second);
    driver.accepted(patient.get(1));
    assertThat(patient).filteredOn(driver::isPlaced).containsExactly(patient.get(1));
  }

  @Test
  void limitIsExactWithManyCallersAndReplicas() {
    Identifier plan =
        driver.plan(client.newProject(), spec -> spec.getConcurrencyPolicyBuilder().setMax(3));
    List<AdmissionQueue> replicas = Stream.generate(anotherReplica).limit(3).toList();
    List<WorkflowExecutionIdentifier> unfinished =
        new ArrayList<>(
            atOnce(
                12,
                () -> {
                  var id = driver.launch(plan);
                  replicas.forEach(AdmissionQueue::nudge);
                  return id;
                }));
    while (!unfinished.isEmpty()) {
      int capacity = Math.min(3, unfinished.size());
      var running =
          eventually(
              () -> unfinished.stream().filter(driver::isPlaced).toList(),
              placed -> placed.size() >= capacity);
      assertThat(running).hasSize(capacity);
      running.forEach(
          id -> {
            driver.succeed(id);
            replicas.forEach(AdmissionQueue::nudge);
          });
      unfinished.removeAll(running);
    }
  }

  @Test
  void skipIsExactWithManyCallers() {
    Identifier plan =
        driver.plan(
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
                driver.launch(plan);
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
        driver.plan(client.newProject(), spec -> spec.getConcurrencyPolicyBuilder().setMax(1));
    var first = driver.launch(plan);
    driver.accepted(first);
    var late = driver.launchLabelled(plan, Budgets.LABEL, "1ms");
    var unbudgeted = driver.launchLabelled(plan, Budgets.LABEL, "0");
    driver.transition(unbudgeted, 1);
    double lateAdmissions = overruns("admission");
    double lateSlots = overruns("slot");

    driver.succeed(first);
    assertThat(driver.accepted(late).getNextSequence()).isEqualTo(3);
    assertThat(driver.transition(late, 2).getBudgetOverrun().getBudget())
        .isEqualTo(Times.proto(Duration.ofMillis(1)));
    driver.succeed(late);
    assertThat(driver.accepted(unbudgeted).getNextSequence()).isEqualTo(2);
    BudgetOverrun.Builder forSlot =
        BudgetOverrun.newBuilder().setAttempt(AttemptId.newBuilder().setNodeId("n0"));
    driver.report(unbudgeted, Transition.newBuilder().setBudgetOverrun(forSlot));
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
