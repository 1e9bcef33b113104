package turboprop.admin.launch.admission;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.admin.ConcurrencyLimitBehavior;
import flyteidl.admin.ConcurrencyPolicy;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import turboprop.admin.launch.admission.AdmissionCapacity.WaitReason;
import turboprop.admin.launch.admission.AdmissionRound.WaitingExecution;
import turboprop.admin.launch.placement.Availability;
import turboprop.admin.launch.placement.Topology;
import turboprop.runtime.config.Configuration;
import turboprop.state.v1.Demand;

class AdmissionRoundTest {
  private static final Configuration CONFIGURATION =
      Configuration.parse(
          "test.yaml",
          """
          clusters:
            clusterConfigs: [{name: east}, {name: west}]
            labelClusterMap: {east: [{id: east}], west: [{id: west}]}
          turboprop:
            admission:
              perCluster: 3
              perProjectDomain: 5
              clusters: [{name: west, limit: 1}]
              projects:
                - {project: small, limit: 2}
                - {project: small, domain: staging, limit: 1}
              launchPlans: [{project: big, domain: dev, name: ruled, limit: 7}]
          """);
  private static final Topology TOPOLOGY = Topology.read(CONFIGURATION, "unused");
  private static final AdmissionLimits LIMITS = AdmissionLimits.read(CONFIGURATION, TOPOLOGY);
  private static final PlanName NIGHTLY = new PlanName("big", "dev", "nightly");

  @Test
  void earliestDeadlinesTakeTheRoom() {
    Demand small = demand("small", "east").build();
    assertThat(admitted(waiter(1, 30, small), waiter(2, 10, small), waiter(3, 20, small)))
        .containsExactly(2L, 3L);
  }

  @Test
  void blockedWaiterHoldsUpNobody() {
    Demand west = demand("big", "west").build();
    assertThat(
            admitted(
                waiter(1, 1, west),
                waiter(2, 2, west),
                waiter(3, 3, demand("big", "east").build())))
        .containsExactly(1L, 3L);
  }

  @Test
  void fullClusterSendsWorkToTheOther() {
    AdmissionCapacity capacity = capacity();
    List<WaitingExecution> waiters = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      waiters.add(waiter(i, i, demand("big", "").build()));
    }
    assertThat(AdmissionRound.of(waiters, capacity).admitted()).hasSize(4);
    assertThat(capacity.waitReason(demand("big", "").build()).map(WaitReason::waitingFor))
        .contains("a cluster: east is at its limit of 3; west is at its limit of 1");
  }

  @Test
  void childNeitherWaitsForAPlaceNorTakesOne() {
    Demand parent = demand("small", "west").build();
    Demand child = demand("small", "west").setParentCluster("west").build();
    assertThat(
            admitted(
                waiter(1, 1, child),
                waiter(2, 2, parent),
                waiter(3, 3, parent),
                waiter(4, 4, child)))
        .containsExactly(1L, 2L, 4L);
  }

  @Test
  void planLimitHoldsForChildrenToo() {
    Demand child =
        demand("big", "east")
            .setParentCluster("east")
            .setPlanLimit(new PlanRule(NIGHTLY, 1, PlanRule.WhenFull.WAIT).limit())
            .build();
    assertThat(admitted(waiter(1, 1, child), waiter(2, 2, child))).containsExactly(1L);
  }

  @Test
  void oneChildPassesALimitOnlyWhenTheWaitingGoesInACircle() {
    WaitingExecution bystander = waiter(1, 1, call("x", "a"));
    WaitingExecution ab = waiter(2, 2, call("a", "b"));
    WaitingExecution bc = waiter(3, 3, call("b", "c"));
    WaitingExecution ca = waiter(4, 4, call("c", "a"));

    assertThat(AdmissionRound.of(List.of(bystander, ab, bc), full("a", "b", "c")).admitted())
        .isEmpty();
    assertThat(AdmissionRound.of(List.of(bystander, ab, bc, ca), full("a", "b")).admitted())
        .containsOnlyKeys(3L);
    assertThat(AdmissionRound.of(List.of(bystander, ab, bc, ca), full("a", "b", "c")).admitted())
        .containsOnlyKeys(2L);
  }

  @Test
  void roundStopsWhereALaneGoesOutOfSight() {
    WaitingExecution last =
        new WaitingExecution(
            1, "k", Instant.EPOCH, demand("big", "east").build(), Optional.empty(), true);
    AdmissionRound round =
        AdmissionRound.of(
            List.of(last, waiter(2, 100, demand("small", "east").build())), capacity());
    assertThat(round.admitted()).containsOnlyKeys(1L);
    assertThat(round.cutShort()).isTrue();
  }

  @Test
  void patientWorkStartsOnceItsDeadlineIsTheEarliest() {
    Demand west = demand("big", "west").build();
    List<WaitingExecution> queue = new ArrayList<>(List.of(waiter(0, 180, west)));
    int minute = 0;
    while (queue.get(0).id() == 0) {
      minute++;
      queue.add(waiter(minute, minute + 1, west));
      AdmissionRound round = AdmissionRound.of(queue, capacity());
      queue.removeIf(waiter -> round.admitted().containsKey(waiter.id()));
    }
    assertThat(minute).isEqualTo(179);
  }

  @Test
  void mostSpecificLimitApplies() {
    assertThat(
            List.of(
                LIMITS.ofProject("small", "staging"),
                LIMITS.ofProject("small", "dev"),
                LIMITS.ofProject("big", "dev")))
        .containsExactly(1, 2, 5);
    ConcurrencyPolicy skip =
        ConcurrencyPolicy.newBuilder()
            .setMax(2)
            .setBehavior(ConcurrencyLimitBehavior.CONCURRENCY_LIMIT_BEHAVIOR_SKIP)
            .build();
    PlanName ruled = new PlanName("big", "dev", "ruled");
    assertThat(LIMITS.ofPlan(ruled, skip)).contains(new PlanRule(ruled, 7, PlanRule.WhenFull.WAIT));
    assertThat(LIMITS.ofPlan(NIGHTLY, skip))
        .contains(new PlanRule(NIGHTLY, 2, PlanRule.WhenFull.SKIP));
    assertThat(LIMITS.ofPlan(NIGHTLY, ConcurrencyPolicy.getDefaultInstance())).isEmpty();
  }

  private static AdmissionCapacity capacity() {
    return new AdmissionCapacity(LIMITS, new Availability(TOPOLOGY, Map.of(), Map.of()));
  }

  /** A room in which each of these plans has one execution. */
  private static AdmissionCapacity full(String... plans) {
    AdmissionCapacity capacity = capacity();
    for (String plan : plans) {
      capacity.take(
          new AdmissionCapacity.RunningGroup(
              "east", "big", "dev", Optional.of(plan(plan)), false, 0),
          1);
    }
    return capacity;
  }

  /** The child of one plan's execution, for another plan whose limit is 1. */
  private static Demand call(String caller, String callee) {
    return demand("big", "east")
        .setParentCluster("east")
        .setPlanLimit(new PlanRule(plan(callee), 1, PlanRule.WhenFull.WAIT).limit())
        .addPlansHeldAbove(PlanName.digest(plan(caller).toString()))
        .build();
  }

  private static PlanName plan(String name) {
    return new PlanName("big", "dev", name);
  }

  private static List<Long> admitted(WaitingExecution... waiters) {
    return List.copyOf(AdmissionRound.of(List.of(waiters), capacity()).admitted().keySet());
  }

  private static Demand.Builder demand(String project, String label) {
    return Demand.newBuilder().setProject(project).setDomain("dev").setLabel(label);
  }

  private static WaitingExecution waiter(long id, int deadlineMinute, Demand demand) {
    return new WaitingExecution(
        id,
        "run-" + id,
        Instant.ofEpochSecond(60L * deadlineMinute),
        demand,
        Optional.of(NIGHTLY),
        false);
  }
}
