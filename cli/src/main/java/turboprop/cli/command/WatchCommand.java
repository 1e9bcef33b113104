package turboprop.cli.command;

import flyteidl.admin.WorkflowExecutionGetRequest;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.JsonLine;
import turboprop.cli.output.Terminal;
import turboprop.cli.progress.ExecutionProgress;
import turboprop.cli.progress.ProgressLines;
import turboprop.cli.progress.ProgressTree;
import turboprop.v1.Transition;
import turboprop.v1.WatchExecutionRequest;

@Command(
    name = "watch",
    description = {
      "Follow an execution to its end, and exit with its outcome.",
      "A terminal gets a live tree, and a pipe plain lines. As JSON, only the ended execution is"
          + " printed. Ctrl-C leaves the execution running."
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:It succeeded.",
      "1:It could not be watched.",
      "2:The command line is wrong.",
      "3:It failed.",
      "4:It was aborted."
    },
    footer = {
      "%nExamples:",
      "  turboprop watch f8a2c41d9e07b4c35a1f",
      "  turboprop watch \"$url\" || turboprop logs \"$url\""
    })
public final class WatchCommand extends ExecutionCommand implements Callable<Integer> {
  private static final int FAILED = 3;
  private static final int ABORTED = 4;
  private static final long FRAME_MILLIS = 200;
  private static final int ERROR_LINES = 20;

  private final ExecutionProgress progress = new ExecutionProgress();

  /** Like {@code progress}, this is guarded by this command's lock while the tree is drawn. */
  private String outage = "";

  @Override
  public Integer call() {
    WorkflowExecutionIdentifier id = executionId();
    if (output.isJson()) {
      follow(id, transition -> {}, output::remark);
      var request = WorkflowExecutionGetRequest.newBuilder().setId(id).build();
      output.line(JsonLine.of(connection.callFlyte(api -> api.getExecution(request))));
    } else if (Terminal.canDraw()) {
      drawTree(id);
    } else {
      var lineWriter = new ProgressLines();
      follow(id, next -> lineWriter.on(next, progress).forEach(output::line), output::remark);
    }
    WorkflowExecution.Phase phase = progress.execution().getPhase();
    if (phase == WorkflowExecution.Phase.SUCCEEDED) {
      return ExitCode.OK;
    }
    return phase == WorkflowExecution.Phase.ABORTED ? ABORTED : FAILED;
  }

  private void follow(
      WorkflowExecutionIdentifier id, Consumer<Transition> each, Consumer<String> broken) {
    var request =
        WatchExecutionRequest.newBuilder()
            .setId(id)
            .setBrief(true)
            .setExecutionOnly(output.isJson());
    Consumer<Transition> track = this::apply;
    readTransitions(request, track.andThen(each), broken);
  }

  private void drawTree(WorkflowExecutionIdentifier id) {
    var terminal = new Terminal(output);
    var frames = new Timer("frames", true);
    frames.schedule(
        new TimerTask() {
          @Override
          public void run() {
            draw(terminal, id);
          }
        },
        FRAME_MILLIS,
        FRAME_MILLIS);
    try {
      follow(id, transition -> {}, this::noteOutage);
    } finally {
      frames.cancel();
    }
    finishTree(terminal, id);
  }

  private synchronized void apply(Transition transition) {
    progress.apply(transition);
    outage = "";
  }

  private synchronized void noteOutage(String message) {
    outage = message;
  }

  /** Once the execution has ended, the last frame is left to {@link #finishTree}. */
  private synchronized void draw(Terminal terminal, WorkflowExecutionIdentifier id) {
    if (progress.execution().getPhase() != WorkflowExecution.Phase.UNDEFINED
        && !progress.hasEnded()) {
      List<String> lines = new ArrayList<>(frame(terminal, id));
      if (!outage.isEmpty()) {
        lines.set(0, outage);
      }
      terminal.draw(lines);
    }
  }

  private synchronized void finishTree(Terminal terminal, WorkflowExecutionIdentifier id) {
    terminal.draw(frame(terminal, id));
    if (progress.execution().hasError()) {
      List<String> error = progress.execution().getError().getMessage().strip().lines().toList();
      output.line("");
      error.stream()
          .skip(Math.max(0, error.size() - ERROR_LINES))
          .forEach(line -> output.line(DisplayText.withoutControls(line)));
      output.line("\nFor the log: turboprop logs " + DisplayText.of(id));
    }
  }

  private List<String> frame(Terminal terminal, WorkflowExecutionIdentifier id) {
    return ProgressTree.draw(id.getName(), progress, terminal.screen(), Instant.now());
  }
}
