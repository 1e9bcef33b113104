package turboprop.admin.edge.access;

import com.google.protobuf.Message;
import flyteidl.core.Identifier;
import flyteidl.core.Literal;
import flyteidl.core.LiteralOffloadedMetadata;
import flyteidl.core.VariableMap;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Finds the projects that a message refers to. It goes by type and not by field, so that no kind of
 * node, and no field that the IDL gains, can hide a reference.
 */
final class ProjectReferences {
  private final SortedSet<String> projects = new TreeSet<>();
  private final String storeRoot;

  private ProjectReferences(String storeRoot) {
    this.storeRoot = storeRoot;
  }

  static SortedSet<String> projectsIn(Message message, String storeRoot) {
    var found = new ProjectReferences(storeRoot);
    found.collect(message);
    found.projects.remove("");
    return found.projects;
  }

  private void collect(Object value) {
    if (value instanceof Identifier id) {
      projects.add(id.getProject());
    } else if (value instanceof WorkflowExecutionIdentifier id) {
      projects.add(id.getProject());
    } else if (value instanceof LiteralOffloadedMetadata offloaded) {
      collectOffloaded(offloaded.getUri());
    } else if (value instanceof Literal literal) {
      collectLiteral(literal);
    } else if (value instanceof List<?> items) {
      items.forEach(this::collect);
    } else if (value instanceof Message message && !(message instanceof VariableMap)) {
      message.getAllFields().values().forEach(this::collect);
    }
  }

  /** Most of a large request is in literals, so these are walked without reflection. */
  private void collectLiteral(Literal literal) {
    collectOffloaded(literal.getOffloadedMetadata().getUri());
    literal.getCollection().getLiteralsList().forEach(this::collectLiteral);
    literal.getMap().getLiteralsMap().values().forEach(this::collectLiteral);
    if (literal.getScalar().hasUnion()) {
      collectLiteral(literal.getScalar().getUnion().getValue());
    }
  }

  /** Propeller reads an offloaded value with its own rights, so the value's project counts. */
  private void collectOffloaded(String uri) {
    if (!uri.isEmpty()) {
      projects.add(BlobProjects.projectOf(uri, storeRoot));
    }
  }
}
