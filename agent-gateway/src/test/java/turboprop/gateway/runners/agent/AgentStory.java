package turboprop.gateway.runners.agent;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.SimpleType;
import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.TaskTemplate;
import flyteidl.core.Variable;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import turboprop.gateway.core.routing.TaskRouter;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.runners.agent.deployment.Agents;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;
import turboprop.v1.AgentDeployment;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchAttempt;
import turboprop.workflow.types.Types;

/**
 * The real router and runner with two agents. Each test does what it likes to the subject, and ends
 * with proof that the tasks of the healthy one are unharmed.
 */
@SuppressWarnings("NullAway.Init")
abstract class AgentStory {
  @TempDir Path folder;

  final FakeAgent subject = new FakeAgent().listing("job", "call");
  final FakeAgent healthy = new FakeAgent().listing("good-job", "good-call");

  /** YAML entries that a test may set before {@link #startGateway}. */
  String subjectOptions = "insecure: true";

  String subjectEndpoint = "dns:///127.0.0.1:" + subject.port;
  String pluginOptions = "";
  String ownOptions = "";
  String rates = "";

  FolderBlobStore store;
  MeterRegistry meters;
  Agents agents;
  TaskRouter router;
  AgentRunner runner;

  @BeforeEach
  void startHealthyAgent() {
    store = new FolderBlobStore(folder);
    healthy.start();
  }

  @AfterEach
  void healthyAgentIsUnharmed() {
    try (subject;
        healthy;
        FolderBlobStore files = store;
        Agents gateway = agents) {
      assertThat(launch("good-job").output()).isEqualTo(42);
      assertThat(launch("good-call").output()).isEqualTo(42);
      assertThat(described("defaultAgent").getState()).isEqualTo(AgentDeployment.State.HEALTHY);
    }
  }

  void startGateway() {
    Configuration configuration =
        Configuration.parse(
            "test.yaml",
            """
            turboprop: {agents: {%s}}
            plugins:
              agent-service: {
                defaultAgent: {endpoint: "127.0.0.1:%d"},
                agents: {subject: {endpoint: "%s", %s}},
                pollInterval: 100ms,
                webApi: {caching: {resyncInterval: 20ms}, %s},
                %s
                }
            """
                .formatted(
                    ownOptions,
                    healthy.port,
                    subjectEndpoint,
                    subjectOptions,
                    rates,
                    pluginOptions));
    meters = new SimpleMeterRegistry();
    agents = new Agents(configuration, PlatformSettings.read(configuration), store, meters);
    router = new TaskRouter(configuration, List.of(), agents);
    runner = new AgentRunner(agents, new TaskFiles(store));
    configuration.rejectUnknownKeys();
  }

  void startAll() {
    subject.start();
    startGateway();
  }

  static TaskTemplate.Builder task(String type) {
    TaskTemplate.Builder task = TaskTemplate.newBuilder().setType(type);
    task.getInterfaceBuilder()
        .getOutputsBuilder()
        .putVariables(
            "o0", Variable.newBuilder().setType(Types.simple(SimpleType.INTEGER)).build());
    return task;
  }

  Trial launch(String type) {
    return launch(LaunchAttempt.newBuilder().setTemplate(task(type)));
  }

  Trial launch(LaunchAttempt.Builder launch) {
    ExecutionRef execution =
        ExecutionRef.newBuilder()
            .setId(
                WorkflowExecutionIdentifier.newBuilder()
                    .setProject("p")
                    .setDomain("d")
                    .setName("run"))
            .setUid(UUID.randomUUID().toString())
            .build();
    AttemptId id = AttemptId.newBuilder().setNodeId("n0-0-n1").setAttempt(1).build();
    Attempt attempt = new Attempt(execution, id, launch.build(), launch.getTemplate());
    Trial trial = new Trial(attempt);
    router
        .route(attempt, trial)
        .chain(placement -> runner.reserve(attempt, placement, trial))
        .invoke(reservation -> trial.placement.complete(reservation.placement()))
        .subscribe()
        .with(
            reservation -> trial.run.complete(runner.start(attempt, reservation, trial)),
            failure -> {
              trial.held.forEach(slot -> slot.release());
              trial.report(AttemptFailure.reportOf(failure));
            });
    return trial;
  }

  /** A job that the subject has been asked about and that runs until the test says otherwise. */
  Trial runningJob() {
    subject.onGet = () -> FakeAgent.RUNNING;
    Trial trial = launch("job");
    Trial.until(() -> !trial.progress.isEmpty());
    return trial;
  }

  Trial takeOver(Trial earlier) {
    Trial trial = new Trial(earlier.attempt);
    trial.run.complete(
        runner.find(
            earlier.attempt, earlier.placement.join(), Optional.of(earlier.handle.join()), trial));
    return trial;
  }

  AgentDeployment described(String name) {
    return agents.describe().stream()
        .filter(agent -> agent.getName().equals(name))
        .findFirst()
        .orElseThrow();
  }

  void awaitSubject(AgentDeployment.State state) {
    Trial.until(() -> described("subject").getState() == state);
  }

  /** Such as "USER retryable AgentOutcomeUnknown". */
  static String failureOf(AttemptReport report) {
    assertThat(report.getPhase()).isEqualTo(Phase.FAILED);
    ErrorKind kind = report.getError().getKind();
    return kind
        + (report.getRecoverable() ? " retryable " : " permanent ")
        + report.getError().getCode();
  }
}
