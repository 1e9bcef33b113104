package turboprop.bench;

import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.LaunchPlanCreateRequest;
import flyteidl.admin.LaunchPlanSpec;
import flyteidl.admin.SignalSetRequest;
import flyteidl.admin.TaskCreateRequest;
import flyteidl.admin.TaskSpec;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.admin.WorkflowExecutionGetDataRequest;
import flyteidl.admin.WorkflowSpec;
import flyteidl.core.Identifier;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.ResourceType;
import flyteidl.core.SignalIdentifier;
import flyteidl.core.TaskTemplate;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.core.WorkflowTemplate;
import flyteidl.service.AdminServiceGrpc;
import flyteidl.service.SignalServiceGrpc;
import io.grpc.Channel;
import io.grpc.netty.NettyChannelBuilder;
import java.util.Iterator;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.Transition;
import turboprop.v1.TurbopropServiceGrpc;
import turboprop.v1.WatchExecutionRequest;

/** Registers, launches and follows workflows of one input and one output, on a local admin. */
final class Executions {
  private final AdminServiceGrpc.AdminServiceBlockingStub admin;
  private final SignalServiceGrpc.SignalServiceBlockingStub signals;
  private final TurbopropServiceGrpc.TurbopropServiceBlockingStub turboprop;

  Executions(int port) {
    Channel channel =
        NettyChannelBuilder.forAddress("127.0.0.1", port)
            .usePlaintext()
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .build();
    admin = AdminServiceGrpc.newBlockingStub(channel);
    signals = SignalServiceGrpc.newBlockingStub(channel);
    turboprop = TurbopropServiceGrpc.newBlockingStub(channel);
  }

  void register(TaskTemplate task) {
    admin.createTask(
        TaskCreateRequest.newBuilder()
            .setId(task.getId())
            .setSpec(TaskSpec.newBuilder().setTemplate(task))
            .build());
  }

  /** Answers with the workflow's launch plan. */
  Identifier register(WorkflowTemplate workflow) {
    admin.createWorkflow(
        WorkflowCreateRequest.newBuilder()
            .setId(workflow.getId())
            .setSpec(WorkflowSpec.newBuilder().setTemplate(workflow))
            .build());
    Identifier plan =
        workflow.getId().toBuilder().setResourceType(ResourceType.LAUNCH_PLAN).build();
    admin.createLaunchPlan(
        LaunchPlanCreateRequest.newBuilder()
            .setId(plan)
            .setSpec(LaunchPlanSpec.newBuilder().setWorkflowId(workflow.getId()))
            .build());
    return plan;
  }

  Literal run(String name, Identifier plan, Literal input) {
    launch(name, plan, input);
    return awaitOutput(name);
  }

  void launch(String name, Identifier plan, Literal input) {
    admin.createExecution(
        ExecutionCreateRequest.newBuilder()
            .setProject(Workflows.PROJECT)
            .setDomain(Workflows.DOMAIN)
            .setName(name)
            .setSpec(ExecutionSpec.newBuilder().setLaunchPlan(plan))
            .setInputs(LiteralMap.newBuilder().putLiterals(Workflows.INPUT, input))
            .build());
  }

  void signal(String name, Literal value) {
    SignalIdentifier.Builder signal =
        SignalIdentifier.newBuilder().setExecutionId(id(name)).setSignalId(Workflows.SIGNAL);
    signals.setSignal(SignalSetRequest.newBuilder().setId(signal).setValue(value).build());
  }

  /** Follows the execution until its outcome, and throws unless that is a success. */
  Literal awaitOutput(String name) {
    Iterator<Transition> changes =
        turboprop.watchExecution(
            WatchExecutionRequest.newBuilder().setId(id(name)).setExecutionOnly(true).build());
    ExecutionChanged last = ExecutionChanged.getDefaultInstance();
    while (changes.hasNext()) {
      last = changes.next().getExecutionChanged();
    }
    if (last.getPhase() != WorkflowExecution.Phase.SUCCEEDED) {
      throw new IllegalStateException(name + " ended with " + last);
    }
    LiteralMap outputs =
        last.getOutputs().hasInline() ? last.getOutputs().getInline() : storedOutputs(name);
    return outputs.getLiteralsOrThrow(Workflows.OUTPUT);
  }

  private LiteralMap storedOutputs(String name) {
    return admin
        .getExecutionData(WorkflowExecutionGetDataRequest.newBuilder().setId(id(name)).build())
        .getFullOutputs();
  }

  private static WorkflowExecutionIdentifier id(String name) {
    return WorkflowExecutionIdentifier.newBuilder()
        .setProject(Workflows.PROJECT)
        .setDomain(Workflows.DOMAIN)
        .setName(name)
        .build();
  }
}
