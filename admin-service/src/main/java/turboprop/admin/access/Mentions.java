package turboprop.admin.access;

import com.google.protobuf.Message;
import flyteidl.core.Binding;
import flyteidl.core.Identifier;
import flyteidl.core.Literal;
import flyteidl.core.VariableMap;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Finds the projects that a message refers to. It goes by type and not by field, so that no kind of
 * node, and no field that the IDL gains, can carry a reference past it.
 */
final class Mentions {
  /** Most of a large request is in these, and they hold no identifier. */
  private static final Set<Class<?>> DATA = Set.of(Literal.class, Binding.class, VariableMap.class);

  private Mentions() {}

  static SortedSet<String> projectsIn(Message message) {
    SortedSet<String> projects = new TreeSet<>();
    collect(message, projects);
    projects.remove("");
    return projects;
  }

  private static void collect(Object value, Set<String> projects) {
    if (value instanceof Identifier id) {
      projects.add(id.getProject());
    } else if (value instanceof WorkflowExecutionIdentifier id) {
      projects.add(id.getProject());
    } else if (value instanceof List<?> items) {
      items.forEach(item -> collect(item, projects));
    } else if (value instanceof Message message && !DATA.contains(message.getClass())) {
      message.getAllFields().values().forEach(field -> collect(field, projects));
    }
  }
}
