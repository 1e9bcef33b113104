package turboprop.workflow.compiler;

import flyteidl.core.Binding;
import flyteidl.core.ConnectionSet;
import flyteidl.core.Node;
import flyteidl.core.WorkflowTemplate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import turboprop.workflow.Text;
import turboprop.workflow.binding.Promise;
import turboprop.workflow.compiler.ErrorReport.Code;
import turboprop.workflow.ids.Ids;

/** Which node of one template waits for which. Building it reports bad ids and cycles. */
final class DependencyGraph {
  private final ErrorReport report;
  private final Map<String, Node> topLevel = new LinkedHashMap<>();
  private final Set<String> ids = new HashSet<>(Set.of(Ids.START_NODE, Ids.END_NODE));
  private final Map<String, NavigableSet<String>> upstream = new LinkedHashMap<>();
  private final Map<String, NavigableSet<String>> downstream = new LinkedHashMap<>();

  /** What each top-level node may wait for, counting the arms that it might choose. */
  private final Map<String, Set<String>> prerequisites = new HashMap<>();

  /** Takes a template in normal form. */
  DependencyGraph(WorkflowTemplate template, ErrorReport report) {
    this.report = report;
    for (Node node : template.getNodesList()) {
      if (claimId(node)) {
        topLevel.put(node.getId(), node);
      }
    }
    topLevel.values().forEach(this::connect);
    connectEnd(template.getOutputsList());
    if (template.hasFailureNode()) {
      connectFailureNode(template.getFailureNode());
    }
  }

  ConnectionSet connections() {
    ConnectionSet.Builder connections = ConnectionSet.newBuilder();
    upstream.forEach((id, others) -> connections.putUpstream(id, idList(others)));
    downstream.forEach((id, others) -> connections.putDownstream(id, idList(others)));
    return connections.build();
  }

  /** The top-level nodes, each after all that it waits for. Those held up by a cycle come last. */
  List<Node> sortReportingCycles() {
    Map<String, Integer> unmet = new LinkedHashMap<>();
    Map<String, List<Node>> dependants = new HashMap<>();
    List<Node> sorted = new ArrayList<>();
    for (Node node : topLevel.values()) {
      Set<String> waitsFor = prerequisites.getOrDefault(node.getId(), Set.of());
      waitsFor.forEach(id -> dependants.computeIfAbsent(id, key -> new ArrayList<>()).add(node));
      unmet.put(node.getId(), waitsFor.size());
      if (waitsFor.isEmpty()) {
        sorted.add(node);
      }
    }
    for (int i = 0; i < sorted.size(); i++) {
      String id = sorted.get(i).getId();
      unmet.remove(id);
      for (Node dependant : dependants.getOrDefault(id, List.of())) {
        if (unmet.merge(dependant.getId(), -1, Integer::sum) == 0) {
          sorted.add(dependant);
        }
      }
    }
    reportCycles(unmet.keySet());
    topLevel.values().stream().filter(node -> unmet.containsKey(node.getId())).forEach(sorted::add);
    return sorted;
  }

  /** Each stuck node waits for another stuck node, so walking upstream must reach a cycle. */
  private void reportCycles(Set<String> stuck) {
    Set<String> seen = new HashSet<>();
    for (String first : stuck) {
      List<String> walk = new ArrayList<>();
      String id = first;
      while (seen.add(id)) {
        walk.add(id);
        Set<String> waitsFor = prerequisites.getOrDefault(id, Set.of());
        id = waitsFor.stream().filter(stuck::contains).findFirst().orElseThrow();
      }
      int start = walk.indexOf(id);
      if (start >= 0) {
        String cycle = String.join(" <- ", walk.subList(start, walk.size())) + " <- " + id;
        report
            .in("node", id)
            .add(Code.CYCLE_DETECTED, "it waits for itself: " + Text.shorten(cycle, 300));
      }
    }
  }

  private boolean claimId(Node node) {
    if (node.getId().isEmpty()) {
      report.add(Code.VALUE_REQUIRED, "a node has no id");
      return false;
    }
    boolean isNew = ids.add(node.getId());
    if (!isNew) {
      report.at(node).add(Code.DUPLICATE_ID, "another node has the same id");
    }
    return isNew;
  }

  private void connect(Node node) {
    NavigableSet<String> waitsFor = awaitedBy(node);
    Set<String> all = new TreeSet<>(waitsFor);
    if (waitsFor.isEmpty()) {
      waitsFor.add(Ids.START_NODE);
    }
    link(node.getId(), waitsFor);
    for (Node arm : InnerNodes.withArms(InnerNodes.arms(node))) {
      all.addAll(connectInner(arm));
    }
    all.remove(Ids.START_NODE);
    prerequisites.put(node.getId(), all);
  }

  /** An arm or a failure node may never run, so nothing has it as a downstream. */
  private Set<String> connectInner(Node node) {
    NavigableSet<String> waitsFor = awaitedBy(node);
    if (claimId(node) && !waitsFor.isEmpty()) {
      upstream.put(node.getId(), waitsFor);
    }
    return waitsFor;
  }

  private void connectFailureNode(Node failureNode) {
    for (Node node : InnerNodes.withArms(List.of(failureNode))) {
      for (String other : connectInner(node)) {
        if (!other.equals(Ids.START_NODE)) {
          String problem = "a failure handler can use only the workflow's inputs, not node '%s'";
          report.at(node).add(Code.INVALID_VALUE, problem.formatted(other));
        }
      }
    }
  }

  private void connectEnd(List<Binding> outputs) {
    NavigableSet<String> waitsFor =
        awaitedBy(Node.newBuilder().setId(Ids.END_NODE).addAllInputs(outputs).build());
    topLevel.keySet().stream().filter(id -> !downstream.containsKey(id)).forEach(waitsFor::add);
    if (waitsFor.isEmpty()) {
      waitsFor.add(Ids.START_NODE);
    }
    link(Ids.END_NODE, waitsFor);
  }

  private NavigableSet<String> awaitedBy(Node node) {
    NavigableSet<String> named = new TreeSet<>(node.getUpstreamNodeIdsList());
    Promise.allIn(node.getInputsList()).forEach(promise -> named.add(promise.nodeId()));
    NavigableSet<String> known = new TreeSet<>();
    for (String id : named) {
      if (id.equals(Ids.START_NODE) || topLevel.containsKey(id)) {
        known.add(id);
      } else {
        String problem = "there is no node '%s' to wait for".formatted(id);
        report.at(node).add(Code.NODE_REFERENCE_NOT_FOUND, problem);
      }
    }
    return known;
  }

  private void link(String id, NavigableSet<String> waitsFor) {
    upstream.put(id, waitsFor);
    waitsFor.forEach(other -> downstream.computeIfAbsent(other, key -> new TreeSet<>()).add(id));
  }

  private static ConnectionSet.IdList idList(NavigableSet<String> ids) {
    return ConnectionSet.IdList.newBuilder().addAllIds(ids).build();
  }
}
