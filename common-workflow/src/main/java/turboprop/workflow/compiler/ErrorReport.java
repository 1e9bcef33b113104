package turboprop.workflow.compiler;

import flyteidl.core.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.workflow.Text;

/** Collects a compilation's problems. Each says where it is, and ends with Flyte's code for it. */
final class ErrorReport {
  /** The kinds of problem, printed as in {@code [CycleDetected]}. */
  enum Code {
    AMBIGUOUS_BINDING_UNION_VALUE,
    CYCLE_DETECTED,
    DUPLICATE_ALIAS,
    DUPLICATE_ID,
    FIELD_NOT_FOUND,
    INCOMPATIBLE_BINDING_UNION_VALUE,
    INVALID_VALUE,
    LIMIT_EXCEEDED,
    MISMATCHING_TYPES,
    NODE_REFERENCE_NOT_FOUND,
    NO_NODES_FOUND,
    PARAMETER_BOUND_MORE_THAN_ONCE,
    PARAMETER_NOT_BOUND,
    TASK_REFERENCE_NOT_FOUND,
    VALUE_REQUIRED,
    VARIABLE_NAME_NOT_FOUND,
    WORKFLOW_REFERENCE_NOT_FOUND;

    String word() {
      return Stream.of(name().split("_"))
          .map(part -> part.charAt(0) + part.substring(1).toLowerCase(Locale.ROOT))
          .collect(Collectors.joining());
    }
  }

  private static final int MAX_NAME_CHARS = 150;

  private final List<String> problems;
  private final String place;

  ErrorReport() {
    this(new ArrayList<>(), "");
  }

  private ErrorReport(List<String> problems, String place) {
    this.problems = problems;
    this.place = place;
  }

  /** A view that adds to this report, saying which thing the problem is in. */
  ErrorReport in(String kind, String name) {
    return new ErrorReport(
        problems, place + kind + " '" + Text.shorten(name, MAX_NAME_CHARS) + "': ");
  }

  ErrorReport at(Node node) {
    return in("node", node.getId());
  }

  void add(Code code, String problem) {
    problems.add(place + problem + " [" + code.word() + "]");
  }

  List<String> problems() {
    return problems;
  }
}
