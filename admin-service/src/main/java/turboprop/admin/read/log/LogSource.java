package turboprop.admin.read.log;

import static java.util.stream.Collectors.joining;

import turboprop.admin.base.error.FailedPrecondition;
import turboprop.v1.AttemptReport;

/**
 * What the history says about the attempt whose log is wanted.
 *
 * @param name the attempt, for messages
 * @param folder the attempt's folder in the blob store
 * @param report for an earlier attempt at a map's element, that of the latest
 * @param ended whether the log can grow no more
 */
record LogSource(String name, String folder, AttemptReport report, boolean ended) {
  private static final String CONTAINER = "container";

  /** Agents write to the attempt's folder too, so nothing is read there for their tasks. */
  boolean mayHaveLog() {
    return report.getPlugin().isEmpty() || report.getPlugin().equals(CONTAINER);
  }

  /**
   * Whether finding nothing in the store means that nothing was printed, or nothing yet. A pod that
   * ended in silence leaves an empty page.
   */
  boolean mayBeSilent() {
    boolean isProcess =
        report.getLogsList().stream().anyMatch(link -> link.getUri().startsWith("file:"));
    return isProcess || !ended || !report.hasStartedAt();
  }

  /** The refusal that tells the client where else to look for the log. */
  FailedPrecondition elsewhere() {
    String why =
        mayHaveLog()
            ? "no log of its pod was stored"
            : "it is a task of the plugin '%s'".formatted(report.getPlugin());
    String links =
        report.getLogsList().stream()
            .map(link -> link.getName() + ": " + link.getUri())
            .collect(joining(" , "));
    return new FailedPrecondition(
        "Turboprop has no log of %s: %s. %s"
            .formatted(name, why, links.isEmpty() ? "It has no log links" : "See " + links));
  }
}
