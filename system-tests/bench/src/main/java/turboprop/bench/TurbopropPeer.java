package turboprop.bench;

import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.LaunchPlanCreateRequest;
import flyteidl.admin.LaunchPlanSpec;
import flyteidl.admin.TaskCreateRequest;
import flyteidl.admin.TaskSpec;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.admin.WorkflowExecutionGetDataRequest;
import flyteidl.admin.WorkflowSpec;
import flyteidl.core.Identifier;
import flyteidl.core.Literal;
import flyteidl.core.LiteralCollection;
import flyteidl.core.LiteralMap;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskTemplate;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.core.WorkflowTemplate;
import flyteidl.service.AdminServiceGrpc;
import io.grpc.Channel;
import io.grpc.netty.NettyChannelBuilder;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.Transition;
import turboprop.v1.TurbopropServiceGrpc;
import turboprop.v1.WatchExecutionRequest;

/**
 * Turboprop's client: CreateExecution, then WatchExecution until the outcome. A workflow is
 * registered on first use, which is always in a run that the driver discards.
 */
public final class TurbopropPeer implements Driver.Engine {
  private final AdminServiceGrpc.AdminServiceBlockingStub admin;
  private final TurbopropServiceGrpc.TurbopropServiceBlockingStub turboprop;
  private final Map<Integer, Identifier> chains = new ConcurrentHashMap<>();
  private final Identifier fanout;

  private TurbopropPeer(Channel channel) {
    admin = AdminServiceGrpc.newBlockingStub(channel);
    turboprop = TurbopropServiceGrpc.newBlockingStub(channel);
    TaskTemplate task = Workflows.increment();
    admin.createTask(
        TaskCreateRequest.newBuilder()
            .setId(task.getId())
            .setSpec(TaskSpec.newBuilder().setTemplate(task))
            .build());
    fanout = register(Workflows.fanout());
  }

  public static void main(String[] args) {
    Channel channel =
        NettyChannelBuilder.forAddress("127.0.0.1", Integer.getInteger("port"))
            .usePlaintext()
            .build();
    Driver.run(new TurbopropPeer(channel), args);
  }

  @Override
  public int chain(String id, int from, int steps) {
    Identifier plan = chains.computeIfAbsent(steps, length -> register(Workflows.chain(length)));
    return Workflows.number(run(id, plan, Workflows.literal(from)));
  }

  @Override
  public int[] fanout(String id, int from, int steps) {
    LiteralCollection.Builder elements = LiteralCollection.newBuilder();
    IntStream.range(from, from + steps).mapToObj(Workflows::literal).forEach(elements::addLiterals);
    Literal results = run(id, fanout, Literal.newBuilder().setCollection(elements).build());
    return results.getCollection().getLiteralsList().stream().mapToInt(Workflows::number).toArray();
  }

  private Literal run(String name, Identifier plan, Literal input) {
    ExecutionCreateRequest request =
        ExecutionCreateRequest.newBuilder()
            .setProject(Workflows.PROJECT)
            .setDomain(Workflows.DOMAIN)
            .setName(name)
            .setSpec(ExecutionSpec.newBuilder().setLaunchPlan(plan))
            .setInputs(LiteralMap.newBuilder().putLiterals(Workflows.INPUT, input))
            .build();
    return outputsOf(admin.createExecution(request).getId()).getLiteralsOrThrow(Workflows.OUTPUT);
  }

  private LiteralMap outputsOf(WorkflowExecutionIdentifier id) {
    Iterator<Transition> changes =
        turboprop.watchExecution(
            WatchExecutionRequest.newBuilder().setId(id).setExecutionOnly(true).build());
    ExecutionChanged last = ExecutionChanged.getDefaultInstance();
    while (changes.hasNext()) {
      last = changes.next().getExecutionChanged();
    }
    if (last.getPhase() != WorkflowExecution.Phase.SUCCEEDED) {
      throw new IllegalStateException(id.getName() + " ended with " + last);
    }
    if (last.getOutputs().hasInline()) {
      return last.getOutputs().getInline();
    }
    return admin
        .getExecutionData(WorkflowExecutionGetDataRequest.newBuilder().setId(id).build())
        .getFullOutputs();
  }

  /** Answers with the workflow's launch plan. */
  private Identifier register(WorkflowTemplate workflow) {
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
}
