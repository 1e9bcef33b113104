package turboprop.cli.command;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import flyteidl.admin.WorkflowExecutionGetRequest;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import turboprop.cli.CommandException;
import turboprop.cli.connection.AdminConnection.AdminNotFoundException;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.JsonLine;
import turboprop.cli.output.Terminal;
import turboprop.cli.progress.ExecutionProgress;
import turboprop.v1.AttemptId;
import turboprop.v1.LogChunk;
import turboprop.v1.ReadLogRequest;
import turboprop.v1.TurbopropServiceGrpc;

@Command(
    name = "logs",
    description = {
      "Print what a task has printed.",
      "Unless you choose, it is a task that failed, else one that runs, else the latest."
    },
    footer = {
      "%nExamples:",
      "  turboprop logs f8a2c41d9e07b4c35a1f",
      "  turboprop logs f8a2c41d9e07b4c35a1f --node n1 --follow --tail 20",
      "  turboprop logs f8a2c41d9e07b4c35a1f --node n2 --element 17 --attempt 0"
    })
public final class LogsCommand extends ExecutionCommand implements Runnable {
  private static final Duration START_PAUSE = Duration.ofSeconds(1);
  private static final int USUAL_TAIL_BYTES = 128 * 1024;

  @Option(names = "--node", paramLabel = "ID", description = "The node, as 'watch' shows it.")
  private @Nullable String node;

  @Option(
      names = "--element",
      paramLabel = "INDEX",
      converter = ValueConverter.FromZero.class,
      description = "The element of a map, from 0.")
  private @Nullable Integer element;

  @Option(
      names = "--attempt",
      paramLabel = "NUMBER",
      converter = ValueConverter.FromZero.class,
      description = "From 0. Default: the latest")
  private @Nullable Integer attempt;

  @Option(
      names = {"-f", "--follow"},
      description = "Wait for the task to start, and print until the attempt has ended.")
  private boolean follow;

  @Option(
      names = {"-n", "--tail"},
      paramLabel = "LINES",
      converter = ValueConverter.FromZero.class,
      description = "Start this many lines before the present end.")
  private @Nullable Integer tail;

  /** Where the next chunk should start. */
  private long position;

  @Override
  public void run() {
    WorkflowExecutionIdentifier id = executionId();
    ReadLogRequest log = find(id);
    String name = describe(log, id);
    if (!output.isJson()) {
      output.remark("Log of " + name);
    }
    try {
      if (tail != null) {
        print(tail(log, tail));
      }
      if (tail == null || follow) {
        read(log.toBuilder().setOffset(position).setFollow(follow), this::print);
      }
    } finally {
      if (Terminal.canDraw() && !output.isJson()) {
        output.write("\033[0m");
      }
    }
    if (position == 0 && !output.isJson()) {
      output.remark("It has printed nothing.");
    }
  }

  private ReadLogRequest find(WorkflowExecutionIdentifier id) {
    var request = WorkflowExecutionGetRequest.newBuilder().setId(id).build();
    while (true) {
      var phase = connection.callFlyte(api -> api.getExecution(request)).getClosure().getPhase();
      boolean mayWait = follow && !ExecutionProgress.isFinal(phase);
      Optional<ReadLogRequest> found = look(id, mayWait);
      if (found.isPresent()) {
        return found.get();
      }
      if (!mayWait) {
        throw new CommandException(
            "No %s has run in %s%s%s"
                .formatted(
                    element == null ? "task" : "map",
                    node == null ? "" : "node '%s' of ".formatted(node),
                    DisplayText.of(id),
                    ExecutionProgress.isFinal(phase) ? "" : " yet: --follow waits for one"));
      }
      Uninterruptibles.sleepUninterruptibly(START_PAUSE);
    }
  }

  private Optional<ReadLogRequest> look(WorkflowExecutionIdentifier id, boolean mayWait) {
    var finder = new LogFinder(connection, element, attempt);
    if (node == null) {
      return finder.in(id);
    }
    var named = NodeExecutionIdentifier.newBuilder().setExecutionId(id).setNodeId(node).build();
    try {
      return finder.at(named);
    } catch (AdminNotFoundException e) {
      if (mayWait) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private LogChunk tail(ReadLogRequest log, int lines) {
    LogChunk end = whole(log.toBuilder().setOffset(-USUAL_TAIL_BYTES));
    if (end.getOffset() > 0 && startOfLast(lines, end.getText()) == 0) {
      end = whole(log.toBuilder());
    }
    ByteString text =
        ByteString.copyFromUtf8(end.getText().substring(startOfLast(lines, end.getText())));
    position = Math.max(end.getOffset(), end.getEnd() - text.size());
    return end.toBuilder().setOffset(position).setTextBytes(text).build();
  }

  static int startOfLast(int lines, String text) {
    int start = text.length();
    for (int found = 0; found < lines && start > 0; found++) {
      start = text.lastIndexOf('\n', start - 2) + 1;
    }
    return start;
  }

  private LogChunk whole(ReadLogRequest.Builder request) {
    var text = new StringBuilder();
    var all = LogChunk.newBuilder();
    read(
        request,
        chunk -> {
          if (text.isEmpty()) {
            all.setOffset(chunk.getOffset());
          }
          all.setEnd(chunk.getEnd());
          text.append(chunk.getText());
        });
    return all.setText(text.toString()).build();
  }

  private void read(ReadLogRequest.Builder request, Consumer<LogChunk> each) {
    connection.stream(
        TurbopropServiceGrpc.getReadLogMethod(),
        request::build,
        chunk -> {
          request.setOffset(chunk.getEnd());
          each.accept(chunk);
        },
        output::remark);
  }

  private void print(LogChunk chunk) {
    if (output.isJson()) {
      output.line(JsonLine.of(chunk));
    } else {
      if (chunk.getOffset() > position) {
        output.remark("[%d bytes are no longer kept]".formatted(chunk.getOffset() - position));
      }
      output.write(
          Terminal.isAttached() ? DisplayText.onlyColours(chunk.getText()) : chunk.getText());
    }
    position = chunk.getEnd();
  }

  private static String describe(ReadLogRequest log, WorkflowExecutionIdentifier asked) {
    AttemptId id = log.getAttempt();
    return "node %s%s, attempt %d%s"
        .formatted(
            id.getNodeId(),
            id.hasElement() ? ", element " + id.getElement() : "",
            id.getAttempt(),
            log.getId().equals(asked) ? "" : ", in the child " + DisplayText.of(log.getId()));
  }
}
