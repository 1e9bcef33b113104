package turboprop.admin.launch.launcher;

import static org.awaitility.Awaitility.await;

import flyteidl.admin.Execution;
import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.ExecutionTerminateRequest;
import flyteidl.admin.LaunchPlanCreateRequest;
import flyteidl.admin.LaunchPlanSpec;
import flyteidl.admin.NodeExecutionGetRequest;
import flyteidl.admin.TaskCreateRequest;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.admin.WorkflowExecutionGetRequest;
import flyteidl.core.Identifier;
import flyteidl.core.LiteralMap;
import flyteidl.core.Node;
import flyteidl.core.NodeExecution;
import flyteidl.core.ResourceType;
import flyteidl.core.SimpleType;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TypedInterface;
import flyteidl.core.Variable;
import flyteidl.core.VariableMap;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.grpc.StatusRuntimeException;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.TopicReader;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.machine.Records;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.topic.Publisher;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExplainExecutionRequest;
import turboprop.v1.ExplainExecutionResponse;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Launches as a user does, and plays the part of each cluster's propeller. */
@Singleton
public class LaunchDriver {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final TypedInterface TAKES_TEXT =
      TypedInterface.newBuilder()
          .setInputs(
              VariableMap.newBuilder()
                  .putVariables(
                      "text",
                      Variable.newBuilder().setType(Types.simple(SimpleType.STRING)).build()))
          .setOutputs(VariableMap.getDefaultInstance())
          .build();

  private final AdminClient client;
  private final TopicReader topicReader;
  private final Publisher publisher;
  private final Map<WorkflowExecutionIdentifier, Long> reported = new ConcurrentHashMap<>();

  LaunchDriver(AdminClient client, TopicReader topicReader, Publisher publisher) {
    this.client = client;
    this.topicReader = topicReader;
    this.publisher = publisher;
  }

  public static <T> T eventually(Callable<T> value, Predicate<T> isReady) {
    return await()
        .atMost(TIMEOUT)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .until(value, isReady);
  }

  public static LiteralMap text(String text) {
    return LiteralMap.newBuilder().putLiterals("text", Literals.of(text)).build();
  }

  public Identifier task(String project) {
    return task(project, metadata -> {});
  }

  public Identifier task(String project, Consumer<TaskMetadata.Builder> more) {
    TaskCreateRequest.Builder request =
        TaskCreateRequest.newBuilder().setId(id(ResourceType.TASK, project));
    var template =
        request
            .getSpecBuilder()
            .getTemplateBuilder()
            .setId(request.getId())
            .setType("echo")
            .setInterface(TAKES_TEXT);
    template.getMetadataBuilder().getRuntimeBuilder().setVersion("1");
    template.getContainerBuilder().setImage("image").addArgs("run");
    more.accept(template.getMetadataBuilder());
    client.admin().createTask(request.build());
    return request.getId();
  }

  /** A launch plan of a new workflow, whose input {@code text} defaults to "default". */
  public Identifier plan(String project, Consumer<LaunchPlanSpec.Builder> more) {
    WorkflowCreateRequest.Builder workflow =
        WorkflowCreateRequest.newBuilder().setId(id(ResourceType.WORKFLOW, project));
    Node.Builder node =
        workflow
            .getSpecBuilder()
            .getTemplateBuilder()
            .setId(workflow.getId())
            .setInterface(TAKES_TEXT)
            .addNodesBuilder()
            .setId("n0");
    node.getTaskNodeBuilder().setReferenceId(task(project));
    node.addInputsBuilder()
        .setVar("text")
        .getBindingBuilder()
        .getPromiseBuilder()
        .setNodeId("start-node")
        .setVar("text");
    client.admin().createWorkflow(workflow.build());

    LaunchPlanCreateRequest.Builder plan =
        LaunchPlanCreateRequest.newBuilder().setId(id(ResourceType.LAUNCH_PLAN, project));
    plan.getSpecBuilder()
        .setWorkflowId(workflow.getId())
        .getDefaultInputsBuilder()
        .putParameters(
            "text",
            flyteidl.core.Parameter.newBuilder()
                .setVar(TAKES_TEXT.getInputs().getVariablesOrThrow("text"))
                .setDefault(Literals.of("default"))
                .build());
    more.accept(plan.getSpecBuilder());
    client.admin().createLaunchPlan(plan.build());
    return plan.getId();
  }

  public Identifier plan(String project) {
    return plan(project, spec -> {});
  }

  public WorkflowExecutionIdentifier launch(
      Identifier target, Consumer<ExecutionCreateRequest.Builder> more) {
    ExecutionCreateRequest.Builder request =
        ExecutionCreateRequest.newBuilder()
            .setProject(target.getProject())
            .setDomain(target.getDomain());
    request.getSpecBuilder().setLaunchPlan(target);
    more.accept(request);
    return client.admin().createExecution(request.build()).getId();
  }

  public WorkflowExecutionIdentifier launch(Identifier target) {
    return launch(target, request -> {});
  }

  public WorkflowExecutionIdentifier launchLabelled(Identifier target, String key, String value) {
    return launch(
        target, request -> request.getSpecBuilder().getLabelsBuilder().putValues(key, value));
  }

  public void terminate(WorkflowExecutionIdentifier id, String cause) {
    client
        .admin()
        .terminateExecution(
            ExecutionTerminateRequest.newBuilder().setId(id).setCause(cause).build());
  }

  public Execution get(WorkflowExecutionIdentifier id) {
    return client.admin().getExecution(WorkflowExecutionGetRequest.newBuilder().setId(id).build());
  }

  public Execution reaches(WorkflowExecutionIdentifier id, WorkflowExecution.Phase phase) {
    return eventually(() -> get(id), execution -> execution.getClosure().getPhase() == phase);
  }

  public ExplainExecutionResponse explain(WorkflowExecutionIdentifier id) {
    return client
        .turboprop()
        .explainExecution(ExplainExecutionRequest.newBuilder().setId(id).build());
  }

  public boolean isPlaced(WorkflowExecutionIdentifier id) {
    return !explain(id).getCluster().isEmpty();
  }

  /** Waits for an event to reach the cluster that has the execution. */
  public ExecutionEvent event(WorkflowExecutionIdentifier id, Predicate<ExecutionEvent> wanted) {
    String cluster = eventually(() -> explain(id).getCluster(), name -> !name.isEmpty());
    return first(
        () ->
            topicReader
                .read(
                    Topics.executions(cluster),
                    Records.key(id),
                    ExecutionEvent.getDefaultInstance())
                .filter(wanted));
  }

  public ExecutionAccepted accepted(WorkflowExecutionIdentifier id) {
    return event(id, ExecutionEvent::hasAccepted).getAccepted();
  }

  /** Waits for the transition with this number. */
  public Transition transition(WorkflowExecutionIdentifier id, long sequence) {
    return first(
        () ->
            topicReader
                .read(Topics.TRANSITIONS, Records.key(id), Transition.getDefaultInstance())
                .filter(each -> each.getSequence() == sequence));
  }

  /** Publishes the execution's next transition, as its propeller would. */
  public void report(WorkflowExecutionIdentifier id, Transition.Builder transition) {
    ExecutionAccepted accepted = accepted(id);
    transition
        .setExecution(accepted.getInfo())
        .setSequence(reported.merge(id, accepted.getNextSequence(), (last, first) -> last + 1))
        .setOccurredAt(Times.timestamp(Instant.now()));
    publisher.send(List.of(Records.of(transition.build()))).await().atMost(TIMEOUT);
  }

  /** Numbers a transition that Kafka then loses. */
  public void lose(WorkflowExecutionIdentifier id) {
    reported.merge(id, accepted(id).getNextSequence(), (last, first) -> last + 1);
  }

  /** Returns once the history shows an eager task that the registered graph does not have. */
  public void startEagerNode(WorkflowExecutionIdentifier id) {
    start(id, TransitionScript.task("eager", NodeExecution.Phase.RUNNING).setIsEager(true));
  }

  /** Returns once the history has the node. */
  public void start(WorkflowExecutionIdentifier id, NodeChanged.Builder node) {
    report(id, Transition.newBuilder().setNodeChanged(node));
    var request = NodeExecutionGetRequest.newBuilder();
    request.getIdBuilder().setExecutionId(id).setNodeId(node.getNodeId());
    await()
        .atMost(TIMEOUT)
        .ignoreException(StatusRuntimeException.class)
        .until(() -> client.admin().getNodeExecution(request.build()).hasId());
  }

  public void end(WorkflowExecutionIdentifier id, ExecutionChanged.Builder outcome) {
    report(id, Transition.newBuilder().setExecutionChanged(outcome));
    reaches(id, outcome.getPhase());
  }

  public void succeed(WorkflowExecutionIdentifier id) {
    end(id, ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.SUCCEEDED));
  }

  private static <T> T first(Callable<Stream<T>> candidates) {
    return eventually(() -> candidates.call().findFirst(), Optional::isPresent).orElseThrow();
  }

  private static Identifier id(ResourceType type, String project) {
    return Identifier.newBuilder()
        .setResourceType(type)
        .setProject(project)
        .setDomain("development")
        .setName("n" + UUID.randomUUID())
        .setVersion("1")
        .build();
  }
}
