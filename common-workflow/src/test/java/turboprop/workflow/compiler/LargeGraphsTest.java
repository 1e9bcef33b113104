package turboprop.workflow.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.workflow.Samples.constant;
import static turboprop.workflow.Samples.id;
import static turboprop.workflow.Samples.task;
import static turboprop.workflow.compiler.Graphs.PLANS;
import static turboprop.workflow.compiler.Graphs.TASKS;
import static turboprop.workflow.compiler.Graphs.X;
import static turboprop.workflow.compiler.Graphs.branch;
import static turboprop.workflow.compiler.Graphs.call;
import static turboprop.workflow.compiler.Graphs.compile;
import static turboprop.workflow.compiler.Graphs.enter;
import static turboprop.workflow.compiler.Graphs.problems;
import static turboprop.workflow.compiler.Graphs.resultOf;
import static turboprop.workflow.compiler.Graphs.workflow;

import com.google.protobuf.InvalidProtocolBufferException;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.Node;
import flyteidl.core.ResourceType;
import flyteidl.core.WorkflowTemplate;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import turboprop.workflow.Protos;
import turboprop.workflow.ValidationException;
import turboprop.workflow.types.Literals;

class LargeGraphsTest {
  private static final String TOO_DEEP =
      "branches and sub-workflows nest deeper than the limit of 64 levels [LimitExceeded]";

  @Test
  void aDynamicChainOf100000NodesCompilesAndIsTooLargeToRegister() {
    DynamicJobSpec.Builder spec =
        DynamicJobSpec.newBuilder()
            .addAllTasks(TASKS)
            .addNodes(call("n0", "inc", constant(Literals.of(0))));
    for (int i = 1; i < 100_000; i++) {
      spec.addNodes(call("n" + i, "inc", resultOf("n" + (i - 1))));
    }
    CompiledWorkflowClosure closure =
        WorkflowCompiler.compileDynamic(
            id(ResourceType.WORKFLOW, "chain"),
            spec.build(),
            task("parent", Map.of(), Map.of()),
            PLANS,
            GraphLimits.DEFAULT);

    assertThat(closure.getPrimary().getConnections().getUpstreamOrThrow("end-node").getIdsList())
        .containsExactly("n99999");
    assertThat(problems(workflow("wf").toBuilder().addAllNodes(spec.getNodesList()).build()))
        .containsExactly("it has 100000 nodes, more than the limit of 50000 nodes [LimitExceeded]");
  }

  @Test
  void branchesNestToTheLimitAndCanBeReadBack() throws InvalidProtocolBufferException {
    WorkflowTemplate deepest = nestedBranches(GraphLimits.MAX_NESTING);
    CompiledWorkflowClosure closure =
        WorkflowCompiler.compile(
            deepest.getId(),
            deepest,
            List.of(),
            TASKS,
            PLANS,
            new GraphLimits(1_000, 1_000, GraphLimits.MAX_NESTING));
    assertThat(Protos.parse(CompiledWorkflowClosure.parser(), closure.toByteString()))
        .isEqualTo(closure);
    assertThat(problems(nestedBranches(64))).isEmpty();
    assertThat(problems(nestedBranches(65))).containsExactly(TOO_DEEP);
  }

  @Test
  void subWorkflowsThatEachCallTheNextTwiceAreVisitedOnce() {
    WorkflowTemplate primary = workflow("wf", enter("n0", "sub0"));
    assertThat(problems(primary, doublingSubWorkflows(64))).isEmpty();
    assertThat(problems(primary, doublingSubWorkflows(65))).containsExactly(TOO_DEEP);
    assertThat(problems(primary, doublingSubWorkflows(10_000))).containsExactly(TOO_DEEP);
  }

  @Test
  void theMessageStaysShortHoweverManyNodesAreBroken() {
    WorkflowTemplate broken =
        workflow(
            "wf",
            IntStream.range(0, 2_000)
                .mapToObj(i -> call("n" + i, "inc"))
                .toArray(Node.Builder[]::new));
    assertThatThrownBy(() -> compile(broken))
        .isInstanceOfSatisfying(
            ValidationException.class,
            e -> {
              assertThat(e.problems()).hasSize(2_000);
              assertThat(e.getMessage())
                  .hasSizeLessThan(5_100)
                  .contains("2000 problems", "node 'n0'")
                  .endsWith(" more");
            });
  }

  @Test
  void randomGraphsAreRefusedExactlyWhenANodeCanReachItself() {
    int cyclic = 0;
    for (int seed = 0; seed < 500; seed++) {
      var random = new Random(seed);
      int size = 1 + random.nextInt(10);
      boolean[][] waits = new boolean[size][size];
      Node.Builder[] nodes =
          IntStream.range(0, size).mapToObj(i -> call("n" + i, "row")).toArray(Node.Builder[]::new);
      for (int edges = random.nextInt(size + 2); edges > 0; edges--) {
        int node = random.nextInt(size);
        int other = random.nextInt(size);
        waits[node][other] = true;
        nodes[node].addUpstreamNodeIds("n" + other);
      }
      List<String> problems = problems(workflow("wf", nodes));
      assertThat(!problems.isEmpty()).as("seed %s", seed).isEqualTo(hasCycle(waits));
      assertThat(problems).allMatch(problem -> problem.endsWith("[CycleDetected]"));
      cyclic += problems.isEmpty() ? 0 : 1;
    }
    assertThat(cyclic).isBetween(100, 400);
  }

  private static boolean hasCycle(boolean[][] reaches) {
    for (int via = 0; via < reaches.length; via++) {
      for (boolean[] row : reaches) {
        for (int to = 0; to < row.length; to++) {
          row[to] = row[to] || (row[via] && reaches[via][to]);
        }
      }
    }
    return IntStream.range(0, reaches.length).anyMatch(i -> reaches[i][i]);
  }

  private static WorkflowTemplate nestedBranches(int levels) {
    Node.Builder node = call("n0", "inc", X);
    for (int i = 0; i < levels; i++) {
      node = branch("n0", X, Literals.of(i), node, call("n1", "inc", X));
    }
    return workflow("wf", node);
  }

  private static WorkflowTemplate[] doublingSubWorkflows(int levels) {
    return IntStream.range(0, levels)
        .mapToObj(
            i ->
                i == levels - 1
                    ? workflow("sub" + i, call("n0", "row"))
                    : workflow(
                        "sub" + i, enter("n0", "sub" + (i + 1)), enter("n1", "sub" + (i + 1))))
        .toArray(WorkflowTemplate[]::new);
  }
}
