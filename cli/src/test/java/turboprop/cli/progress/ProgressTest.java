package turboprop.cli.progress;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Timestamp;
import flyteidl.core.ExecutionError;
import flyteidl.core.NodeExecution.Phase;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.cli.output.Terminal;
import turboprop.v1.NodeChanged;
import turboprop.v1.NodeChanged.Kind;
import turboprop.v1.Transition;

class ProgressTest {
  private final ExecutionProgress progress = new ExecutionProgress();
  private final ProgressLines lineWriter = new ProgressLines();
  private final List<String> printed = new ArrayList<>();
  private long seconds;

  ProgressTest() {
    execution(WorkflowExecution.Phase.RUNNING);
  }

  @Test
  void theTreeNestsNodesAndCountsElements() {
    apply(node("start-node", Kind.START, Phase.SUCCEEDED));
    apply(node("sub", Kind.SUB_WORKFLOW, Phase.RUNNING));
    apply(node("sub-0-a", Kind.TASK, Phase.RUNNING).setParentNodeId("sub"));
    apply(node("each", Kind.MAP, Phase.RUNNING));
    element(0, TaskExecution.Phase.RUNNING, false);
    element(1, TaskExecution.Phase.FAILED, false);
    element(1, TaskExecution.Phase.RUNNING, false);
    seconds = 2;
    element(0, TaskExecution.Phase.SUCCEEDED, true);
    apply(node("sub-0-a", Kind.TASK, Phase.SUCCEEDED).setParentNodeId("sub"));
    seconds = 75;

    assertThat(tree(20, 80))
        .containsExactly(
            "run  running  1m15s",
            "├─ ▶ sub  sub workflow  1m15s",
            "│  └─ ✓ sub-0-a  2.0s",
            "└─ ▶ each  map  1m15s  1 running, 1 succeeded",
            "Nodes: 2 running, 1 succeeded");
  }

  @Test
  void ofTenThousandNodesTheFailedAndTheRunningAreShownAndFewArePrinted() {
    apply(node("sub", Kind.SUB_WORKFLOW, Phase.RUNNING));
    for (int i = 0; i < 10_000; i++) {
      seconds = i / 100;
      Phase phase = i == 5_000 ? Phase.FAILED : i == 7 ? Phase.RUNNING : Phase.SUCCEEDED;
      apply(node("n" + i, Kind.TASK, phase).setParentNodeId("sub"));
    }

    assertThat(tree(6, 80))
        .containsExactly(
            "run  running  1m39s",
            "└─ ▶ sub  sub workflow  1m39s",
            "   ├─ ▶ n7  1m39s",
            "   └─ ✗ n5000  0.0s",
            "   and 9998 more nodes",
            "Nodes: 1 failed, 2 running, 9998 succeeded");
    execution(WorkflowExecution.Phase.FAILED);
    assertThat(printed)
        .hasSizeBetween(215, 230)
        .anyMatch(line -> line.endsWith("node n5000 failed"));
    assertThat(printed.get(printed.size() - 2))
        .endsWith("nodes: 1 failed, 2 aborted, 9998 succeeded");
  }

  @Test
  void aLargeMapIsPrintedAsATally() {
    apply(node("each", Kind.MAP, Phase.RUNNING));
    for (int i = 0; i < 10_000; i++) {
      seconds = i / 1000;
      element(i, TaskExecution.Phase.SUCCEEDED, true);
    }
    apply(node("each", Kind.MAP, Phase.SUCCEEDED));
    execution(WorkflowExecution.Phase.SUCCEEDED);
    assertThat(printed).hasSize(6).anyMatch(line -> line.endsWith("map elements: 10000 succeeded"));
  }

  @Test
  void noTextSteersTheTerminalOrLeavesTheScreen() {
    String evil = "a\033[2J\u009b\u202e\r\nb\033]0;title\007" + "🚀".repeat(100);
    var error = ExecutionError.newBuilder().setMessage(evil);
    apply(node(evil, Kind.TASK, Phase.FAILED).setError(error));

    for (int size = 1; size < 40; size++) {
      int columns = size;
      assertThat(tree(size, columns))
          .hasSizeLessThanOrEqualTo(size)
          .allMatch(line -> line.codePoints().count() <= columns);
    }
    printed.addAll(tree(10, 500));
    assertThat(printed)
        .allSatisfy(line -> assertThat(line).doesNotContainPattern("[\\p{Cc}\\p{Cf}]"));
  }

  private List<String> tree(int rows, int columns) {
    var screen = new Terminal.Screen(rows, columns, false);
    return ProgressTree.draw("run", progress, screen, Instant.ofEpochSecond(seconds));
  }

  private static NodeChanged.Builder node(String id, Kind kind, Phase phase) {
    return NodeChanged.newBuilder().setNodeId(id).setKind(kind).setPhase(phase);
  }

  private void execution(WorkflowExecution.Phase phase) {
    var transition = Transition.newBuilder();
    transition.getExecutionChangedBuilder().setPhase(phase);
    apply(transition);
  }

  private void element(int index, TaskExecution.Phase phase, boolean settled) {
    var transition = Transition.newBuilder();
    var element = transition.getElementChangedBuilder().setSettled(settled);
    element.getIdBuilder().setNodeId("each").setElement(index);
    element.getReportBuilder().setPhase(phase);
    apply(transition);
  }

  private void apply(NodeChanged.Builder node) {
    apply(Transition.newBuilder().setNodeChanged(node));
  }

  private void apply(Transition.Builder next) {
    Transition transition = next.setOccurredAt(Timestamp.newBuilder().setSeconds(seconds)).build();
    progress.apply(transition);
    printed.addAll(lineWriter.on(transition, progress));
  }
}
