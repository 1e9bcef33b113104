package turboprop.admin.launch.launcher;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.ParentNodes.request;
import static turboprop.admin.testing.AdminClient.refused;

import flyteidl.admin.ConcurrencyLimitBehavior;
import flyteidl.core.Identifier;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.HeartbeatSender;

@QuarkusTest
class ChildLimitsTest {
  /** As in admin.yaml. */
  private static final int PER_RECURSION = 70;

  private final AdminClient client;
  private final LaunchDriver driver;
  private final HeartbeatSender heartbeats;
  private final ParentNodes nodes;

  ChildLimitsTest(AdminClient client, LaunchDriver driver, HeartbeatSender heartbeats) {
    this.client = client;
    this.driver = driver;
    this.heartbeats = heartbeats;
    this.nodes = new ParentNodes(driver);
  }

  @BeforeEach
  void clusterIsUp() {
    heartbeats.up("default");
  }

  @Test
  void planThatCallsItselfDoesNotMeetItsOwnLimit() {
    for (var behaviour :
        new ConcurrencyLimitBehavior[] {
          ConcurrencyLimitBehavior.CONCURRENCY_LIMIT_BEHAVIOR_UNSPECIFIED,
          ConcurrencyLimitBehavior.CONCURRENCY_LIMIT_BEHAVIOR_SKIP
        }) {
      Identifier plan =
          driver.plan(
              client.newProject(),
              spec -> spec.getConcurrencyPolicyBuilder().setMax(1).setBehavior(behaviour));
      var child = nodes.launched(driver.launch(plan), request("child", plan));
      assertThat(
              driver.accepted(nodes.launched(child, request("grandchild", plan))).getNextSequence())
          .isEqualTo(1);
    }
  }

  @Test
  void depthIsLimited() {
    Identifier plan = driver.plan(client.newProject());
    var deepest = driver.launch(plan);
    for (int depth = 0; depth < LaunchDecider.MAX_NESTING; depth++) {
      deepest = driver.launchLabelled(plan, "eager-exec", deepest.getName());
    }
    String name = deepest.getName();
    refused(INVALID_ARGUMENT, () -> driver.launchLabelled(plan, "eager-exec", name))
        .contains("depth of child executions is 64");
    nodes.ask(deepest, request("child", plan));
    assertThat(nodes.answer(deepest, "child").getError().getMessage())
        .contains("depth of child executions is 64");
  }

  @Test
  void recursionIsLimitedHoweverShallowItIs() {
    Identifier plan = driver.plan(client.newProject());
    Identifier other = driver.plan(plan.getProject());
    var head = driver.launch(plan);
    var direct = nodes.launched(head, request("direct", plan));
    var detour = nodes.launched(head, request("detour", other));
    var member = nodes.launched(direct, request("member", plan));
    driver.succeed(nodes.launched(member, request("ended", plan)));
    for (int members = 2; members < PER_RECURSION; members++) {
      driver.launchLabelled(plan, "eager-exec", detour.getName());
    }

    nodes.ask(member, request("more", plan));
    assertThat(nodes.answer(member, "more").getError().getMessage())
        .contains(head.getName(), "one recursion is 70", "turboprop.admission.perRecursion");
    refused(INVALID_ARGUMENT, () -> driver.launchLabelled(plan, "eager-exec", detour.getName()))
        .contains("one recursion is 70");

    var otherHead = nodes.launched(driver.launch(plan), request("other-direct", plan));
    assertThat(
            List.of(
                nodes.launched(head, request("own-child", plan)),
                nodes.launched(member, request("other-plan", other)),
                nodes.launched(otherHead, request("other-member", plan))))
        .allMatch(child -> driver.accepted(child).hasInfo());
  }

  @Test
  void limitedPlansThatCallEachOtherDoNotDeadlock() {
    String project = client.newProject();
    Identifier ping = driver.plan(project, spec -> spec.getConcurrencyPolicyBuilder().setMax(1));
    Identifier pong = driver.plan(project, spec -> spec.getConcurrencyPolicyBuilder().setMax(1));
    var first = driver.launch(ping);
    var second = driver.launch(pong);
    driver.accepted(second);
    var early = nodes.launched(first, request("early", pong));
    assertThat(driver.transition(early, 1).getExecutionChanged().getReason())
        .contains("limit of 1");
    var late = nodes.launched(second, request("late", ping));

    driver.succeed(early);
    assertThat(driver.isPlaced(late)).isFalse();
    driver.succeed(first);
    driver.succeed(late);
  }
}
