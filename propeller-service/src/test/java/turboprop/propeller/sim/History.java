package turboprop.propeller.sim;

import static turboprop.propeller.sim.World.check;

import flyteidl.core.ExecutionError;
import flyteidl.core.NodeExecution;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.runtime.machine.Records;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.ElementChanged;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.RecoveryManifest;
import turboprop.v1.Transition;

/** What clients can see of one execution. It refuses any transition that would mislead them. */
public final class History {
  public final List<Transition> transitions = new ArrayList<>();

  final Flow flow;
  final ExecutionAccepted accepted;

  /** Propeller has lost commits, so its story no longer adds up. */
  boolean hasLostState;

  private final EngineStore store;
  private final Map<String, NodeChanged> nodes = new LinkedHashMap<>();
  private final Map<AttemptId, ElementChanged> elements = new LinkedHashMap<>();
  private final Set<AttemptId> endedAttempts = new HashSet<>();

  /** By node id, and "" for the execution: the nodes, attempts and elements open inside it. */
  private final Map<String, Set<String>> open = new HashMap<>();

  private ExecutionChanged latest = ExecutionChanged.getDefaultInstance();

  History(Flow flow, ExecutionAccepted accepted, EngineStore store) {
    this.flow = flow;
    this.accepted = accepted;
    this.store = store;
  }

  static boolean isFinal(NodeExecution.Phase phase) {
    return phase != NodeExecution.Phase.QUEUED
        && phase != NodeExecution.Phase.RUNNING
        && phase != NodeExecution.Phase.DYNAMIC_RUNNING;
  }

  static AttemptId withoutAttempt(AttemptId id) {
    return id.toBuilder().clearAttempt().build();
  }

  public ExecutionRef ref() {
    return accepted.getInfo().getRef();
  }

  public WorkflowExecution.Phase phase() {
    return latest.getPhase();
  }

  public boolean hasEnded() {
    return phase() == WorkflowExecution.Phase.SUCCEEDED
        || phase() == WorkflowExecution.Phase.FAILED
        || phase() == WorkflowExecution.Phase.ABORTED;
  }

  public boolean isInDoubt() {
    return latest.getInDoubt();
  }

  /** The last transition about each attempt at the node. */
  public List<Transition> attempts(String nodeId) {
    Map<Integer, Transition> last = new TreeMap<>();
    transitions.stream()
        .filter(each -> each.getAttemptChanged().getId().getNodeId().equals(nodeId))
        .forEach(each -> last.put(each.getAttemptChanged().getId().getAttempt(), each));
    return List.copyOf(last.values());
  }

  public long output() {
    check(phase() == WorkflowExecution.Phase.SUCCEEDED, "No output:", latest);
    return store
        .open(latest.getOutputs())
        .getLiteralsOrThrow("o")
        .getScalar()
        .getPrimitive()
        .getInteger();
  }

  public ExecutionError error() {
    check(phase() == WorkflowExecution.Phase.FAILED, "No error:", latest);
    return latest.getError();
  }

  /** Its last record, with its inputs. */
  public NodeChanged node(String id) {
    return Optional.ofNullable(nodes.get(id))
        .orElseThrow(() -> new AssertionError("No node " + id));
  }

  /** By node id, without start and end nodes. */
  public Map<String, String> phases() {
    Map<String, String> phases = new TreeMap<>();
    for (NodeChanged node : nodes.values()) {
      if (node.getKind() != NodeChanged.Kind.START && node.getKind() != NodeChanged.Kind.END) {
        phases.put(node.getNodeId(), node.getPhase().name());
      }
    }
    return phases;
  }

  /** The last record of each element, in the order in which they began. */
  public List<ElementChanged> elements() {
    return List.copyOf(elements.values());
  }

  RecoveryManifest manifest() {
    return RecoveryManifest.newBuilder()
        .addAllNodes(nodes.values())
        .addAllElements(elements.values())
        .build();
  }

  /** Whether the node is known, and neither is a map nor lies in one. */
  boolean takesSlot(String nodeId) {
    NodeChanged node = nodes.get(nodeId);
    return node != null
        && node.getKind() != NodeChanged.Kind.MAP
        && (node.getParentNodeId().isEmpty() || takesSlot(node.getParentNodeId()));
  }

  void add(Transition transition) {
    if (hasEnded() && transition.equals(transitions.get(transitions.size() - 1))) {
      return;
    }
    if (hasLostState) {
      transitions.add(transition);
      latest = transition.hasExecutionChanged() ? transition.getExecutionChanged() : latest;
      return;
    }
    check(!hasEnded(), "A transition after the end:", transition);
    check(transition.getSequence() == transitions.size() + 1L, "Out of sequence:", transition);
    check(
        transitions.isEmpty()
            == (transition.getExecutionChanged().getPhase() == WorkflowExecution.Phase.QUEUED),
        "QUEUED comes first, and only then:",
        transition);
    transitions.add(transition);
    if (transition.getRestated()) {
      check(wasSaidBefore(transition), "Restated, but not so:", transition);
    } else if (transition.hasExecutionChanged()) {
      latest = transition.getExecutionChanged();
      check(!hasEnded() || openIn("").isEmpty(), "Open at the end:", openIn(""));
    } else if (transition.hasNodeChanged()) {
      addNode(transition.getNodeChanged());
    } else if (transition.hasAttemptChanged()) {
      addAttempt(
          transition.getAttemptChanged().getId(), transition.getAttemptChanged().getReport());
    } else if (transition.hasElementChanged()) {
      ElementChanged element = transition.getElementChanged();
      ElementChanged before = elements.put(withoutAttempt(element.getId()), element);
      check(before == null || !before.getSettled(), "An element changed once settled:", element);
      addAttempt(element.getId(), element.getReport());
      track(
          element.getId().getNodeId(),
          "[" + element.getId().getElement() + "]",
          element.getSettled());
    }
  }

  private boolean wasSaidBefore(Transition restated) {
    if (restated.hasNodeChanged()) {
      NodeChanged again = restated.getNodeChanged();
      return essenceOf(again).equals(essenceOf(node(again.getNodeId())));
    }
    if (restated.hasElementChanged()) {
      ElementChanged again = restated.getElementChanged();
      ElementChanged before = elements.get(withoutAttempt(again.getId()));
      return before != null
          && before.getSettled()
          && before.getName().equals(again.getName())
          && before.getReport().getOutputs().equals(again.getReport().getOutputs());
    }
    if (restated.hasAttemptChanged()) {
      return endedAttempts.contains(restated.getAttemptChanged().getId());
    }
    return !restated.hasExecutionChanged() || restated.getExecutionChanged().getPhase() == phase();
  }

  private static List<Object> essenceOf(NodeChanged node) {
    return List.of(
        node.getSpecNodeId(),
        node.getParentNodeId(),
        node.getParentAttempt(),
        node.getPhase(),
        node.getOutputs(),
        node.getError());
  }

  private void addNode(NodeChanged node) {
    NodeChanged before = nodes.get(node.getNodeId());
    NodeChanged.Builder merged = node.toBuilder();
    if (before != null) {
      check(!isFinal(before.getPhase()), "A node changed after its end:", before, node);
      check(!before.hasInputs() || !node.hasInputs(), "Inputs sent twice:", node);
      check(
          before.getSpecNodeId().equals(node.getSpecNodeId())
              && before.getParentNodeId().equals(node.getParentNodeId()),
          "Two nodes share an id:",
          before,
          node);
      if (before.hasInputs()) {
        merged.setInputs(before.getInputs());
      }
    }
    nodes.put(node.getNodeId(), merged.build());
    boolean ended = isFinal(node.getPhase());
    track(node.getParentNodeId(), node.getNodeId(), ended);
    check(!ended || openIn(node.getNodeId()).isEmpty(), "Open inside an ended node:", node);
  }

  private void addAttempt(AttemptId id, AttemptReport report) {
    TaskExecution.Phase phase = report.getPhase();
    boolean ended =
        phase == TaskExecution.Phase.SUCCEEDED
            || phase == TaskExecution.Phase.FAILED
            || phase == TaskExecution.Phase.ABORTED;
    check(!endedAttempts.contains(id), "An attempt changed after its end:", id, report);
    if (ended) {
      endedAttempts.add(id);
    }
    track(id.getNodeId(), Records.name(id), ended);
  }

  private void track(String owner, String part, boolean ended) {
    check(owner.isEmpty() || !isFinal(node(owner).getPhase()), "Its node has ended:", part);
    if (ended) {
      openIn(owner).remove(part);
    } else {
      openIn(owner).add(part);
    }
  }

  private Set<String> openIn(String owner) {
    return open.computeIfAbsent(owner, unused -> new HashSet<>());
  }
}
