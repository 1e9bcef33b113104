package turboprop.admin.launch.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static turboprop.admin.catalog.registry.Specs.DOMAIN;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.admin.CronSchedule;
import flyteidl.admin.Execution;
import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.FixedRate;
import flyteidl.admin.FixedRateUnit;
import flyteidl.admin.LaunchPlanState;
import flyteidl.admin.LaunchPlanUpdateRequest;
import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.admin.Project;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.Schedule;
import flyteidl.admin.Sort;
import flyteidl.admin.WorkflowExecutionGetDataRequest;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.SimpleType;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.test.junit.QuarkusMock;
import io.quarkus.test.junit.QuarkusTest;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.inject.Inject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.ScheduleGuard;
import turboprop.admin.base.job.ReplicaJobs;
import turboprop.admin.catalog.registry.ScheduleStore;
import turboprop.admin.catalog.registry.Specs;
import turboprop.admin.edge.access.ScheduleRoles;
import turboprop.admin.edge.access.TokenPolicy;
import turboprop.admin.launch.launcher.ExecutionLauncher;
import turboprop.admin.testing.AdminClient;
import turboprop.runtime.config.Configuration;
import turboprop.v1.ListSchedulesRequest;
import turboprop.v1.ScheduleStatus;
import turboprop.workflow.Times;
import turboprop.workflow.types.Types;

/** An outage is played by moving a schedule's row into the past. */
@QuarkusTest
class ScheduleRunnerTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final Schedule HOURLY =
      Schedule.newBuilder()
          .setKickoffTimeInputArg("when")
          .setRate(FixedRate.newBuilder().setValue(1).setUnit(FixedRateUnit.HOUR))
          .build();

  @Inject AdminClient client;
  @Inject ScheduleStore table;
  @Inject ExecutionLauncher launcher;
  @Inject ScheduleGuard guard;
  @Inject Vertx vertx;
  @Inject Configuration configuration;

  @Inject
  @ReactiveDataSource("admin")
  Pool pool;

  @Test
  void aTickIsNamedAsInFlyte() {
    var plan = new Specs("flytesnacks", Map.of()).id(ResourceType.LAUNCH_PLAN, "lp", "v1");
    assertThat(new Tick(plan, Instant.ofEpochSecond(1_700_000_000)).executionName())
        .isEqualTo("f9c8be275fb3256d6000");
  }

  @Test
  void aTickLaunchesWithItsNominalTimeAndNotBefore() {
    var plan =
        activate(
            Schedule.newBuilder()
                .setKickoffTimeInputArg("when")
                .setCronSchedule(CronSchedule.newBuilder().setSchedule("@every 2s"))
                .build());
    awaitStatus(plan, ScheduleStatus::hasLastTick);
    set(plan, LaunchPlanState.INACTIVE);

    Execution first = executions(plan).get(0);
    var metadata = first.getSpec().getMetadata();
    var inputs =
        client
            .admin()
            .getExecutionData(
                WorkflowExecutionGetDataRequest.newBuilder().setId(first.getId()).build())
            .getFullInputs();
    assertThat(metadata.getMode()).isEqualTo(ExecutionMetadata.ExecutionMode.SCHEDULED);
    assertThat(inputs.getLiteralsOrThrow("when").getScalar().getPrimitive().getDatetime())
        .isEqualTo(metadata.getScheduledAt());
    assertThat(Times.instant(first.getClosure().getCreatedAt()))
        .isAfterOrEqualTo(Times.instant(metadata.getScheduledAt()));
    assertThat(statuses(plan)).isEmpty();
  }

  @Test
  void twoReplicasMakeUpEachMissedTickOnceEvenIfProgressIsLost() {
    var replica = new ReplicaJobs();
    new ScheduleRunner(
            table, launcher, guard, vertx, new SimpleMeterRegistry(), configuration, replica.jobs)
        .start(new StartupEvent());
    replica.start();
    try {
      var plan = activate(HOURLY);
      Instant next = nextTick(plan);

      catchUpAfterMissing(plan, 3);
      catchUpAfterMissing(plan, 3);

      assertThat(ticks(plan))
          .containsExactly(hoursBefore(next, 3), hoursBefore(next, 2), hoursBefore(next, 1));
      assertThat(statuses(plan).get(0).hasResumedAt()).isFalse();
    } finally {
      replica.stop();
    }
  }

  @Test
  void afterALongOutageOnlyTheLatestTicksAreMadeUp() {
    var plan = activate(HOURLY);
    Instant next = nextTick(plan);

    catchUpAfterMissing(plan, 10_000);

    assertThat(ticks(plan))
        .isEqualTo(IntStream.of(4, 3, 2, 1).mapToObj(hours -> hoursBefore(next, hours)).toList());
    assertThat(Times.instant(statuses(plan).get(0).getResumedAt())).isEqualTo(hoursBefore(next, 4));
  }

  @Test
  void aBadScheduleShowsItsErrorAndHoldsUpNoOther() {
    var archived = activate(HOURLY);
    var sound = activate(HOURLY);
    var project = Project.newBuilder().setId(archived.getProject());
    client.admin().updateProject(project.setState(Project.ProjectState.ARCHIVED).build());

    catchUpAfterMissing(archived, 1);
    catchUpAfterMissing(sound, 1);

    assertThat(statuses(archived).get(0).getLastError()).contains("is not active");
    assertThat(ticks(archived)).isEmpty();
    assertThat(ticks(sound)).hasSize(1);

    client.admin().updateProject(project.setState(Project.ProjectState.ACTIVE).build());
    catchUpAfterMissing(archived, 1);
    assertThat(statuses(archived).get(0).getLastError()).isEmpty();
  }

  @Test
  void aTickThatFailsForAPassingReasonIsTriedAgain() {
    var plan = activate(HOURLY);
    String project = plan.getProject();
    String constraint = "\"" + project + "\"";
    sql(
        "alter table admin.executions add constraint %s check (project <> '%s') not valid"
            .formatted(constraint, project));
    miss(plan, 1);
    awaitStatus(plan, status -> !status.getLastError().isEmpty());
    sql("alter table admin.executions drop constraint " + constraint);

    awaitStatus(plan, status -> status.getLastError().isEmpty());
    assertThat(ticks(plan)).hasSize(1);
  }

  @Test
  void activatingAgainKeepsTheScheduleAndANewVersionReplacesIt() {
    var plan = activate(HOURLY);
    catchUpAfterMissing(plan, 1);
    var before = statuses(plan);
    set(plan, LaunchPlanState.ACTIVE);
    assertThat(statuses(plan)).isEqualTo(before);

    var newer = activate(new Specs(plan.getProject(), Map.of()), "2", HOURLY);
    assertThat(statuses(plan)).extracting(ScheduleStatus::getLaunchPlan).containsExactly(newer);
  }

  @Test
  void aScheduleStopsWithItsActivatorsGrantUntilAnotherActivatesIt() {
    signIn("ada", "vision");
    var plan = activate(HOURLY);
    catchUpAfterMissing(plan, 1);
    assertThat(executions(plan)).hasSize(1);
    assertThat(statuses(plan).get(0).getSchedule()).isEqualTo(HOURLY);

    signIn("bob", "speech");
    catchUpAfterMissing(plan, 2);
    assertThat(statuses(plan).get(0).getLastError()).contains("'ada'", "role launcher");
    assertThat(executions(plan)).hasSize(1);

    set(plan, LaunchPlanState.ACTIVE);
    catchUpAfterMissing(plan, 2);
    assertThat(statuses(plan).get(0).getLastError()).isEmpty();
    assertThat(executions(plan)).hasSize(2);
  }

  @Test
  void aScheduleFromBeforeSignInGoesOn() {
    var plan = activate(HOURLY);
    signIn("ada", "vision");
    catchUpAfterMissing(plan, 1);

    assertThat(executions(plan)).hasSize(1);
  }

  /** For the rest of the test, only this group has a grant, and every caller is this member. */
  private static void signIn(String subject, String group) {
    var grant = new TokenPolicy.RoleGrant("realm.group", group, Permissions.ALL);
    var roles = new ScheduleRoles(Optional.of(new TokenPolicy(List.of(), "roles", List.of(grant))));
    Struct realm =
        Struct.newBuilder()
            .putFields("group", Value.newBuilder().setStringValue(group).build())
            .build();
    Struct claims =
        Struct.newBuilder()
            .putFields("sub", Value.newBuilder().setStringValue(subject).build())
            .putFields("realm", Value.newBuilder().setStructValue(realm).build())
            .build();
    QuarkusMock.installMockForType(
        new ScheduleGuard() {
          @Override
          public Optional<Struct> claimsToKeep(Identity anybody) {
            return roles.claimsToKeep(new Identity(subject, Permissions.ALL, Instant.MAX, claims));
          }

          @Override
          public Optional<Permissions> check(String project, Optional<Struct> keptClaims) {
            return roles.check(project, keptClaims);
          }
        },
        ScheduleGuard.class);
  }

  private Identifier activate(Schedule schedule) {
    return activate(
        Specs.registered(client, Map.of("when", Types.simple(SimpleType.DATETIME))), "1", schedule);
  }

  private Identifier activate(Specs specs, String version, Schedule schedule) {
    var plan = specs.plan("scheduled", version);
    plan.getSpecBuilder().getEntityMetadataBuilder().setSchedule(schedule);
    client.admin().createLaunchPlan(plan.build());
    set(plan.getId(), LaunchPlanState.ACTIVE);
    return plan.getId();
  }

  private void set(Identifier plan, LaunchPlanState state) {
    client
        .admin()
        .updateLaunchPlan(LaunchPlanUpdateRequest.newBuilder().setId(plan).setState(state).build());
  }

  private void catchUpAfterMissing(Identifier plan, int hours) {
    Instant next = nextTick(plan);
    miss(plan, hours);
    awaitStatus(plan, status -> Times.instant(status.getNextTick()).equals(next));
  }

  private void miss(Identifier plan, int hours) {
    sql(
        """
        update admin.schedules set next_tick = next_tick - interval '%d hours', due_at = now()
        where launch_plan_id in (select id from admin.launch_plans where project = '%s')
        """
            .formatted(hours, plan.getProject()));
  }

  private void sql(String statement) {
    pool.query(statement).execute().await().atMost(TIMEOUT);
  }

  private void awaitStatus(Identifier plan, Predicate<ScheduleStatus> condition) {
    await().atMost(TIMEOUT).until(() -> statuses(plan).get(0), condition);
  }

  private Instant nextTick(Identifier plan) {
    return Times.instant(statuses(plan).get(0).getNextTick());
  }

  private List<ScheduleStatus> statuses(Identifier plan) {
    return client
        .turboprop()
        .listSchedules(ListSchedulesRequest.newBuilder().setProject(plan.getProject()).build())
        .getSchedulesList();
  }

  private List<Instant> ticks(Identifier plan) {
    return executions(plan).stream()
        .map(run -> Times.instant(run.getSpec().getMetadata().getScheduledAt()))
        .toList();
  }

  private List<Execution> executions(Identifier plan) {
    var request =
        ResourceListRequest.newBuilder()
            .setId(
                NamedEntityIdentifier.newBuilder().setProject(plan.getProject()).setDomain(DOMAIN))
            .setSortBy(
                Sort.newBuilder().setKey("created_at").setDirection(Sort.Direction.ASCENDING))
            .setLimit(100);
    return client.admin().listExecutions(request.build()).getExecutionsList();
  }

  private static Instant hoursBefore(Instant time, int hours) {
    return time.minus(Duration.ofHours(hours));
  }
}
