package turboprop.cli.command;

import static java.util.stream.Collectors.joining;

import flyteidl.admin.Execution;
import flyteidl.admin.ExecutionClosure;
import flyteidl.admin.ExecutionList;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.Sort;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.TextTable;
import turboprop.workflow.Times;

@Command(
    name = "executions",
    description = "List executions, the newest first.",
    footer = {
      "%nExamples:",
      "  turboprop executions --phase failed,aborted --since 12h",
      "  turboprop executions -p sales -d production --workflow nightly --limit 100",
      "  turboprop executions --filter 'gt(duration,1h)' -o json"
    })
public final class ExecutionsCommand extends ClientCommand implements Runnable {
  private static final int PAGE = 1000;
  private static final int NOTE_CHARACTERS = 60;

  /** In lower case, as help and completion show them. */
  enum PhaseName {
    queued,
    running,
    succeeded,
    failing,
    failed,
    aborting,
    aborted
  }

  @Mixin private ProjectOptions where = new ProjectOptions();

  @Option(
      names = "--phase",
      split = ",",
      paramLabel = "PHASE",
      description = "Any of: ${COMPLETION-CANDIDATES}.")
  private List<PhaseName> phases = new ArrayList<>();

  @Option(
      names = {"-w", "--workflow"},
      paramLabel = "TEXT",
      description = "Those whose workflow or single task has this in its name.")
  private @Nullable String workflow;

  @Option(
      names = "--since",
      paramLabel = "DURATION",
      converter = ValueConverter.ToDuration.class,
      description = "Those created within this time, such as 30m or 7d.")
  private @Nullable Duration since;

  @Option(
      names = "--filter",
      paramLabel = "FILTER",
      description = "A filter in Flyte's language, such as 'eq(user,ada)'. It may be repeated.")
  private List<String> filters = new ArrayList<>();

  @Option(
      names = {"-n", "--limit"},
      paramLabel = "COUNT",
      converter = ValueConverter.FromOne.class,
      description = "How many to show. Default: ${DEFAULT-VALUE}")
  private int limit = 20;

  @Option(names = "--token", paramLabel = "TOKEN", description = "Go on where a page ended.")
  private String token = "";

  @Override
  public void run() {
    Instant now = Instant.now();
    var request = ResourceListRequest.newBuilder().setFilters(filter(now)).setToken(token);
    request.getIdBuilder().setProject(where.project).setDomain(where.domain);
    request.getSortByBuilder().setKey("created_at").setDirection(Sort.Direction.DESCENDING);
    // An execution that starts meanwhile pushes another onto the next page as well.
    Map<String, Execution> found = new LinkedHashMap<>();
    do {
      request.setLimit(Math.min(PAGE, limit - found.size()));
      ExecutionList page = connection.callFlyte(api -> api.listExecutions(request.build()));
      page.getExecutionsList().forEach(each -> found.put(each.getId().getName(), each));
      request.setToken(page.getToken());
    } while (found.size() < limit && !request.getToken().isEmpty());

    var all = ExecutionList.newBuilder().addAllExecutions(found.values());
    String none =
        "No execution in %s/%s%s."
            .formatted(
                where.project, where.domain, request.getFilters().isEmpty() ? "" : " matches");
    output.print(
        all.setToken(request.getToken()).build(),
        () -> found.isEmpty() ? DisplayText.plain(none) : render(all.getExecutionsList(), now));
    if (!all.getToken().isEmpty() && !output.isJson()) {
      output.remark("For more, raise --limit or add --token " + all.getToken());
    }
  }

  static String render(List<Execution> executions, Instant now) {
    var table = new TextTable().row("NAME", "LAUNCHED", "PHASE", "CREATED", "DURATION", "NOTE");
    for (Execution execution : executions) {
      ExecutionClosure closure = execution.getClosure();
      String note = closure.getError().getMessage() + closure.getAbortMetadata().getCause();
      table.row(
          execution.getId().getName(),
          execution.getSpec().getLaunchPlan().getName(),
          DisplayText.of(closure.getPhase()),
          DisplayText.roughly(Duration.between(Times.instant(closure.getCreatedAt()), now))
              + " ago",
          duration(closure, now),
          DisplayText.cut(DisplayText.plain(note), NOTE_CHARACTERS));
    }
    return table.toString();
  }

  private static String duration(ExecutionClosure closure, Instant now) {
    if (closure.hasDuration()) {
      return DisplayText.roughly(Times.duration(closure.getDuration()));
    }
    return closure.hasStartedAt()
        ? DisplayText.roughly(Duration.between(Times.instant(closure.getStartedAt()), now))
        : "";
  }

  private String filter(Instant now) {
    var terms = new StringJoiner("+");
    if (!phases.isEmpty()) {
      String names = phases.stream().map(PhaseName::name).collect(joining(";"));
      terms.add("value_in(phase,%s)".formatted(names.toUpperCase(Locale.ROOT)));
    }
    if (workflow != null) {
      terms.add("contains(workflow.name,%s)".formatted(workflow));
    }
    if (since != null) {
      terms.add("gte(created_at,%s)".formatted(now.minus(since)));
    }
    filters.forEach(terms::add);
    return terms.toString();
  }
}
