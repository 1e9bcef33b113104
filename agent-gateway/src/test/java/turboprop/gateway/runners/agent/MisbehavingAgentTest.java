package turboprop.gateway.runners.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.gateway.runners.agent.FakeAgent.failing;
import static turboprop.gateway.runners.agent.FakeAgent.header;
import static turboprop.gateway.runners.agent.Trial.eventually;
import static turboprop.gateway.runners.agent.Trial.until;
import static turboprop.v1.AgentDeployment.State.DEGRADED;
import static turboprop.v1.AgentDeployment.State.HEALTHY;
import static turboprop.v1.AgentDeployment.State.UNREACHABLE;

import com.google.protobuf.ByteString;
import flyteidl.admin.ExecuteTaskSyncResponse;
import flyteidl.admin.Resource;
import flyteidl.core.Container;
import flyteidl.core.TaskExecution.Phase;
import io.grpc.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.gateway.core.routing.AgentListing;
import turboprop.gateway.core.routing.AgentPlugin;
import turboprop.gateway.runners.agent.deployment.AgentsHealthCheck;
import turboprop.gateway.runners.agent.deployment.Deployment;
import turboprop.gateway.runners.agent.deployment.ListingFile;
import turboprop.v1.AgentDeployment;
import turboprop.v1.AttemptReport;
import turboprop.v1.LaunchAttempt;
import turboprop.workflow.types.Literals;

class MisbehavingAgentTest extends AgentStory {
  @Test
  void downAtTheStartAndUpLater() {
    pluginOptions = "agentForTaskTypes: {call: subject}";
    startGateway();
    awaitSubject(UNREACHABLE);
    Trial undiscovered = launch("job");
    Trial mapped = launch("call");
    undiscovered.awaitReason("an agent that serves task type 'job'");
    mapped.awaitReason(
        "agent 'subject' at dns:///127.0.0.1:" + subject.port + ", which is unreachable");
    assertThat(launch("good-call").output()).isEqualTo(42);
    HealthCheckResponse page = new AgentsHealthCheck(agents).call();
    assertThat(page.getStatus()).isEqualTo(HealthCheckResponse.Status.UP);
    assertThat(page.getData().orElseThrow())
        .containsEntry("subject.state", "unreachable")
        .containsEntry("subject.lastContact", "never");

    subject.start();
    assertThat(undiscovered.output()).isEqualTo(42);
    assertThat(mapped.output()).isEqualTo(42);
    assertThat(subject.calls).hasSize(1);
    assertThat(
            meters
                .get("turboprop.agent.state")
                .tags("agent", "subject", "state", "healthy")
                .gauge()
                .value())
        .isOne();
  }

  @Test
  void acceptsConnectionsAndNeverAnswers() throws IOException {
    try (ServerSocket silent =
        new ServerSocket(subject.port, 50, InetAddress.getLoopbackAddress())) {
      subjectOptions += ", defaultTimeout: 200ms";
      pluginOptions = "agentForTaskTypes: {job: subject}";
      ownOptions = "unreachableWait: 1ms";
      startGateway();
      awaitSubject(UNREACHABLE);
      Trial.until(() -> described("defaultAgent").getState() == HEALTHY);
      AttemptReport outcome = launch("job").outcome();
      assertThat(failureOf(outcome)).isEqualTo("SYSTEM retryable AgentUnavailable");
      assertThat(outcome.getError().getMessage())
          .contains("'subject'", ":" + silent.getLocalPort(), "DEADLINE_EXCEEDED");
    }
  }

  @Test
  void withoutListAgentsItServesItsConfiguredTypesUntilItLearnsTheCall() {
    subject.onList = failing(Status.UNIMPLEMENTED);
    pluginOptions = "agentForTaskTypes: {old-job: subject, old-sync: subject}";
    ownOptions = "syncTaskTypes: [old-sync]";
    startAll();
    assertThat(launch("old-job").output()).isEqualTo(42);
    assertThat(launch("old-sync").output()).isEqualTo(42);
    assertThat(List.of(subject.creates.size(), subject.calls.size())).containsExactly(1, 1);
    assertThat(described("subject").getState()).isEqualTo(DEGRADED);
    assertThat(Deployment.text(described("subject").getTaskTypesList()))
        .isEqualTo("old-job, old-sync (sync)");

    subject.listing("new-job");
    awaitSubject(HEALTHY);
    assertThat(launch("new-job").output()).isEqualTo(42);
  }

  @Test
  void restartedInTheMiddleOfAJob() {
    startAll();
    Trial trial = runningJob();
    subject.close();
    trial.awaitReason("unreachable");
    awaitSubject(UNREACHABLE);
    assertThat(described("subject").getTaskTypesList())
        .map(AgentDeployment.TaskType::getName)
        .contains("job");
    assertThat(launch("good-job").output()).isEqualTo(42);

    subject.onGet = () -> FakeAgent.SUCCEEDED;
    subject.start();
    assertThat(trial.output()).isEqualTo(42);
    assertThat(subject.creates).hasSize(1);
    assertThat(trial.givenUp).isNotDone();
  }

  @Test
  void anOutagePastTheLimitAllowsNoRetryAndTheJobIsDeletedLater() {
    ownOptions = "outageLimit: 1ms";
    startAll();
    Trial trial = runningJob();
    subject.close();
    assertThat(failureOf(eventually(trial.givenUp))).isEqualTo("SYSTEM permanent AgentUnavailable");
    trial.stop();
    subject.start();
    assertThat(trial.outcome().getPhase()).isEqualTo(Phase.ABORTED);
    assertThat(subject.deletes).isNotEmpty();
  }

  @Test
  void itsTypesOutliveTheGatewayAndNeverFallToAContainer() {
    startAll();
    var file = new ListingFile(store, "default", AgentPlugin.AGENT_SERVICE, "subject");
    until(() -> file.load().await().atMost(Duration.ofMinutes(1)).isPresent());
    agents.close();
    subject.close();

    startGateway();
    Trial trial =
        launch(
            LaunchAttempt.newBuilder()
                .setTemplate(task("job").setContainer(Container.getDefaultInstance())));
    trial.awaitReason("unreachable");
    subject.start();
    assertThat(trial.output()).isEqualTo(42);
  }

  @Test
  void onlyErrorsInARowEndThePolling() {
    AtomicInteger polls = new AtomicInteger();
    Supplier<Resource> lost = failing(Status.INTERNAL.withDescription("lost"));
    subject.onGet = () -> polls.incrementAndGet() == 6 ? FakeAgent.RUNNING : lost.get();
    startAll();
    AttemptReport failure = eventually(launch("job").givenUp);
    assertThat(failureOf(failure)).isEqualTo("SYSTEM retryable AgentPollFailed");
    assertThat(failure.getError().getMessage()).contains("lost");
    assertThat(polls).hasValue(12);
  }

  @Test
  void aCreateThatTimesOutIsNotRepeatedWhateverTheServiceConfigSays() {
    subjectOptions +=
        """
        , timeouts: {CreateTask: 1s}, defaultServiceConfig: '{"methodConfig": [{"name": [{}], "hedgingPolicy":
          {"maxAttempts": 3, "hedgingDelay": "0s"}}]}'"""
            .replace('\n', ' ');
    subject.gate = new CompletableFuture<>();
    startAll();
    assertThat(failureOf(launch("job").outcome())).isEqualTo("USER retryable AgentOutcomeUnknown");
    until(() -> !subject.creates.isEmpty());
    assertThat(subject.creates).hasSize(1);
  }

  @Test
  void dyingDuringCreateSpendsTheUsersRetries() {
    subject.gate = new CompletableFuture<>();
    startAll();
    Trial trial = launch("job");
    until(() -> !subject.creates.isEmpty());
    subject.close();
    assertThat(failureOf(trial.outcome())).isEqualTo("USER retryable AgentOutcomeUnknown");
  }

  @Test
  void refusingCreateAsUnavailableSpendsTheSystemsRetries() {
    subject.onCreate = failing(Status.UNAVAILABLE);
    startAll();
    assertThat(failureOf(launch("job").outcome())).isEqualTo("SYSTEM retryable AgentUnavailable");
  }

  @Test
  void hugeErrorsAreCutAndKeepTheirEnds() {
    Status huge = Status.INTERNAL.withDescription("first " + "x".repeat(500_000) + " last");
    subject.onCreate = failing(huge);
    startAll();
    AttemptReport outcome = launch("job").outcome();
    assertThat(failureOf(outcome)).isEqualTo("USER retryable TaskFailedWithError");
    assertThat(outcome.getError().getMessage())
        .contains("'job'", "first")
        .endsWith("last")
        .hasSizeLessThan(17_000);

    subject.onList = failing(huge);
    awaitSubject(DEGRADED);
    assertThat(described("subject").getLastError()).hasSizeLessThanOrEqualTo(1024);
    assertThat(launch("call").output()).isEqualTo(42);
  }

  @Test
  void hugeRepliesFailTheirOwnTasks() {
    ownOptions = "maxReplySize: 2Mi";
    subject.onCreate = () -> ByteString.copyFrom(new byte[1_500_000]);
    startAll();
    assertThat(failureOf(eventually(launch("job").givenUp)))
        .isEqualTo("USER permanent AgentBadReply");
    until(() -> !subject.deletes.isEmpty());

    subject.onCall = () -> List.of(header(FakeAgent.succeeded(Literals.of("x".repeat(3_000_000)))));
    assertThat(launch("call").outcome().getError().getMessage()).contains("2097152");
    ExecuteTaskSyncResponse part = header(FakeAgent.succeeded(Literals.of("x".repeat(1_000_000))));
    subject.onCall = () -> Collections.nCopies(3, part);
    assertThat(launch("call").outcome().getError().getMessage())
        .contains("over the limit of 2097152");
  }

  @Test
  void largeRepliesThatNeverEndCannotFillTheHeap() {
    ownOptions = "maxReplySize: 1Mi";
    subject.endsCalls = false;
    subject.onCall = () -> List.of(header(FakeAgent.succeeded(Literals.of("x".repeat(1_000_000)))));
    startAll();
    List<Trial> trials = Stream.generate(() -> launch("call")).limit(12).toList();
    until(() -> trials.stream().filter(trial -> trial.end.isDone()).count() >= 8);
    assertThat(trials)
        .filteredOn(trial -> trial.end.isDone())
        .allMatch(trial -> trial.outcome().getError().getMessage().contains("unfinished replies"));
    assertThat(launch("job").output()).isEqualTo(42);

    trials.forEach(Trial::stop);
    trials.forEach(Trial::outcome);
    subject.endsCalls = true;
    assertThat(failureOf(launch("call").outcome())).endsWith("OutputTypeMismatch");
  }

  @Test
  void aHugeListingLeavesTheLastGoodOne() {
    startAll();
    awaitSubject(HEALTHY);
    subject.listing(
        IntStream.rangeClosed(0, AgentListing.MAX_TYPES)
            .mapToObj(i -> "t" + i)
            .toArray(String[]::new));
    awaitSubject(DEGRADED);
    assertThat(launch("job").output()).isEqualTo(42);
  }

  @ParameterizedTest
  @ValueSource(strings = {"job", "call"})
  void wrongOutputTypes(String type) {
    subject.onGet = () -> FakeAgent.succeeded(Literals.of("forty-two"));
    subject.onCall = () -> List.of(header(subject.onGet.get()));
    startAll();
    AttemptReport outcome = launch(type).outcome();
    assertThat(failureOf(outcome)).isEqualTo("USER permanent OutputTypeMismatch");
    assertThat(outcome.getError().getMessage()).contains("o0", "integer", "string");
    assertThat(outcome.hasOutputs()).isFalse();
  }

  @Test
  void syncRepliesThatSettleNothing() {
    startAll();
    subject.onCall = () -> List.of(header(FakeAgent.RUNNING));
    assertThat(failureOf(launch("call").outcome())).isEqualTo("USER permanent AgentBadReply");
    subject.onCall = List::of;
    assertThat(launch("call").outcome().getError().getMessage()).contains("the reply is empty");
    subject.onCall = () -> List.of(ExecuteTaskSyncResponse.getDefaultInstance());
    assertThat(launch("call").outcome().getError().getMessage()).contains("no header");
  }

  @Test
  void ofTwoThatClaimATypeTheNamedOneAlwaysWins() {
    healthy.listing("good-job", "good-call", "job");
    startAll();
    awaitSubject(HEALTHY);
    until(() -> described("defaultAgent").getState() == HEALTHY);
    assertThat(launch("job").output()).isEqualTo(42);
    subject.close();
    awaitSubject(UNREACHABLE);
    launch("job").awaitReason("agent 'subject'");
    assertThat(subject.creates).hasSize(1);
    assertThat(healthy.creates).isEmpty();
  }
}
