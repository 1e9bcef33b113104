package turboprop.cli.progress;

import com.google.protobuf.Timestamp;
import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.ExecutionError;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import turboprop.cli.output.DisplayText;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** Describes each transition in one line, without control characters. */
public final class TransitionText {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX").withZone(ZoneOffset.UTC);
  private static final int DETAIL_CHARACTERS = 300;

  private TransitionText() {}

  public static String of(Transition transition) {
    return at(transition.getOccurredAt(), describe(transition));
  }

  static String at(Timestamp time, String text) {
    return TIME.format(Times.instant(time)) + "  " + DisplayText.plain(text);
  }

  /** The last line, which is where a traceback names its exception and a crash quotes its log. */
  static String errorSummary(ExecutionError error) {
    String message = error.getMessage().strip();
    String lastLine = message.substring(message.lastIndexOf('\n') + 1);
    return DisplayText.cut(
        DisplayText.plain(message.isEmpty() ? error.getCode() : lastLine), DETAIL_CHARACTERS);
  }

  private static String describe(Transition t) {
    return switch (t.getKindCase()) {
      case EXECUTION_CHANGED -> {
        var change = t.getExecutionChanged();
        yield "execution "
            + DisplayText.of(change.getPhase())
            + detail(change.getError(), change.getReason());
      }
      case NODE_CHANGED -> node(t.getNodeChanged());
      case ATTEMPT_CHANGED ->
          attempt(t.getAttemptChanged().getId(), t.getAttemptChanged().getReport());
      case ELEMENT_CHANGED ->
          attempt(t.getElementChanged().getId(), t.getElementChanged().getReport());
      case BUDGET_OVERRUN ->
          "waited %s, over the queueing budget of %s"
              .formatted(
                  DisplayText.roughly(Times.duration(t.getBudgetOverrun().getWaited())),
                  DisplayText.of(Times.duration(t.getBudgetOverrun().getBudget())));
      case CHILD_LAUNCH_REQUESTED ->
          node(t.getChildLaunchRequested().getRequester())
              + " launches "
              + t.getChildLaunchRequested().getName();
      case CHILD_ABORT_REQUESTED ->
          node(t.getChildAbortRequested().getRequester())
              + " aborts "
              + t.getChildAbortRequested().getName();
      case EAGER_CHILDREN_ABORT_REQUESTED ->
          node(t.getEagerChildrenAbortRequested().getRequester())
              + " stops the children of eager tasks";
      case LAUNCH_PLANS_REQUESTED ->
          node(t.getLaunchPlansRequested().getRequester()) + " asks for launch plans";
      case CACHE_LOOKUP_REQUESTED ->
          node(t.getCacheLookupRequested().getRequester()) + " looks in the cache";
      case CACHE_WRITE_REQUESTED ->
          node(t.getCacheWriteRequested().getRequester()) + " writes to the cache";
      case SIGNAL_REQUESTED ->
          "a gate waits for the signal '%s'".formatted(t.getSignalRequested().getSignalId());
      case STATUS_CHECKED -> "the cluster has answered a check for lost records";
      default -> "a transition that this version does not know";
    };
  }

  private static String node(NodeChanged node) {
    return "node %s %s%s%s"
        .formatted(
            node.getNodeId(),
            DisplayText.of(node.getPhase()),
            node.getCacheStatus() == CatalogCacheStatus.CACHE_HIT ? " (cached)" : "",
            detail(node.getError(), node.hasChild() ? "child " + node.getChild().getName() : ""));
  }

  private static String node(AttemptId id) {
    return "node " + id.getNodeId() + (id.hasElement() ? " element " + id.getElement() : "");
  }

  private static String attempt(AttemptId id, AttemptReport report) {
    return "%s attempt %d %s%s"
        .formatted(
            node(id),
            id.getAttempt(),
            DisplayText.of(report.getPhase()),
            detail(report.getError(), report.getReason()));
  }

  private static String detail(ExecutionError error, String otherwise) {
    String summary = errorSummary(error);
    String text = summary.isEmpty() ? DisplayText.cut(otherwise, DETAIL_CHARACTERS) : summary;
    return text.isEmpty() ? "" : ": " + text;
  }
}
