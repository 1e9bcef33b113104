package turboprop.sandbox.client;

import com.google.protobuf.Timestamp;
import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.ExecutionError;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** Transitions in words, each on one line that cannot steer a terminal. */
final class Lines {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX").withZone(ZoneOffset.UTC);
  private static final int DETAIL_CHARACTERS = 300;

  private Lines() {}

  static String of(Transition transition) {
    return at(transition.getOccurredAt(), describe(transition));
  }

  static String at(Timestamp time, String text) {
    return TIME.format(Times.instant(time)) + "  " + Words.plain(text);
  }

  /** The last line, which is where a traceback names its exception and a crash quotes its log. */
  static String gist(ExecutionError error) {
    String message = error.getMessage().strip();
    return Words.cut(
        Words.plain(message.isEmpty() ? error.getCode() : lastLine(message)), DETAIL_CHARACTERS);
  }

  private static String lastLine(String text) {
    return text.substring(text.lastIndexOf('\n') + 1);
  }

  private static String describe(Transition t) {
    return switch (t.getKindCase()) {
      case EXECUTION_CHANGED -> {
        var change = t.getExecutionChanged();
        yield "execution "
            + Words.of(change.getPhase())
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
                  Words.roughly(Times.duration(t.getBudgetOverrun().getWaited())),
                  Words.of(Times.duration(t.getBudgetOverrun().getBudget())));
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
            Words.of(node.getPhase()),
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
            Words.of(report.getPhase()),
            detail(report.getError(), report.getReason()));
  }

  private static String detail(ExecutionError error, String otherwise) {
    String gist = gist(error);
    String text = gist.isEmpty() ? Words.cut(otherwise, DETAIL_CHARACTERS) : gist;
    return text.isEmpty() ? "" : ": " + text;
  }
}
