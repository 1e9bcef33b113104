package turboprop.admin.history.cloudevent;

import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.ExecutionSpec;
import flyteidl.core.Identifier;
import flyteidl.core.NodeExecution;
import flyteidl.core.ResourceType;
import flyteidl.core.TypedInterface;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.catalog.registry.VersionStore;
import turboprop.admin.store.ExecutionViewSql;
import turboprop.v1.Transition;

/** Checks transitions against the history, and looks up their {@link EventContext}. It blocks. */
record HistoryLookup(Pool pool, VersionStore catalog, boolean isV2) {
  private static final Duration QUERY_TIMEOUT = Duration.ofMinutes(1);

  private static final String SET_ASIDE =
      """
      select kafka_partition, kafka_offset from admin.set_aside_transitions
      where (kafka_partition, kafka_offset) in (select * from unnest($1::int[], $2::bigint[]))
      """;

  /** A transition, and where it is in the topic. */
  record PolledTransition(Position position, Transition transition) {}

  record Position(int partition, long offset) {}

  /** A transition that is to be published. */
  record ResolvedTransition(Transition transition, EventContext context) {}

  private record Node(String uid, String id) {}

  private record ExecutionHistory(
      long recorded,
      Optional<Transition> outcome,
      ExecutionMetadata metadata,
      Optional<TypedInterface> workflowInterface) {

    boolean isBehind(Transition transition) {
      return outcome.isEmpty() && transition.getSequence() > recorded;
    }

    boolean isVoid(Transition transition) {
      return outcome.filter(Transition::getImposed).isPresent()
          && !transition.getImposed()
          && transition.getSequence() >= recorded;
    }
  }

  /**
   * The transitions to publish, in order, or empty if the history does not show them all yet. Those
   * that admin discarded because it had ended the execution itself are left out. A deleted
   * execution has no history, so all of its transitions are published.
   */
  Optional<List<ResolvedTransition>> resolve(List<PolledTransition> batch) {
    Map<String, ExecutionHistory> executions = executions(batch);
    List<PolledTransition> ahead = new ArrayList<>();
    List<Transition> valid = new ArrayList<>();
    for (PolledTransition read : batch) {
      ExecutionHistory execution = executions.get(uid(read.transition()));
      if (execution != null && execution.isBehind(read.transition())) {
        ahead.add(read);
      }
      if (execution == null || !execution.isVoid(read.transition())) {
        valid.add(read.transition());
      }
    }
    if (!ahead.isEmpty() && !areSetAside(ahead)) {
      return Optional.empty();
    }
    Map<Node, EventContext.Attempt> attempts =
        attempts(valid.stream().flatMap(t -> node(t).stream()).collect(Collectors.toSet()));
    return Optional.of(
        valid.stream()
            .map(t -> new ResolvedTransition(t, context(t, executions, attempts)))
            .toList());
  }

  private EventContext context(
      Transition transition,
      Map<String, ExecutionHistory> executions,
      Map<Node, EventContext.Attempt> attempts) {
    ExecutionHistory execution = executions.get(uid(transition));
    return execution == null
        ? EventContext.NONE
        : new EventContext(
            execution.metadata(),
            execution.workflowInterface(),
            node(transition).map(attempts::get));
  }

  /** The node whose latest attempt the event has to name. */
  private Optional<Node> node(Transition transition) {
    if (transition.hasElementChanged()) {
      String map = transition.getElementChanged().getId().getNodeId();
      return Optional.of(new Node(uid(transition), map));
    }
    return isV2 && transition.getNodeChanged().getPhase() == NodeExecution.Phase.SUCCEEDED
        ? Optional.of(new Node(uid(transition), transition.getNodeChanged().getNodeId()))
        : Optional.empty();
  }

  private Map<String, ExecutionHistory> executions(List<PolledTransition> batch) {
    List<String> uids = batch.stream().map(read -> uid(read.transition())).distinct().toList();
    Map<String, ExecutionHistory> found = new HashMap<>();
    List<Row> rows = rows(Statements.rows(pool, ExecutionViewSql.FOR_EVENTS, uids, isV2));
    var interfaces =
        interfaces(
            ResourceType.WORKFLOW,
            rows.stream().filter(row -> row.getBoolean("ended")).map(HistoryLookup::workflow));
    for (Row row : rows) {
      found.put(
          row.getString("uid"),
          new ExecutionHistory(
              row.getLong("last_sequence"),
              Stored.optional(row, "outcome", Transition.parser()),
              Stored.optional(row, "spec", ExecutionSpec.parser())
                  .orElse(ExecutionSpec.getDefaultInstance())
                  .getMetadata(),
              Optional.ofNullable(interfaces.get(workflow(row)))));
    }
    return found;
  }

  private boolean areSetAside(List<PolledTransition> ahead) {
    Set<Position> aside = new HashSet<>();
    rows(Columns.of(ahead)
            .ints(read -> read.position().partition())
            .longs(read -> read.position().offset())
            .query(pool, SET_ASIDE))
        .forEach(row -> aside.add(new Position(row.getInteger(0), row.getLong(1))));
    return ahead.stream().allMatch(read -> aside.contains(read.position()));
  }

  private Map<Node, EventContext.Attempt> attempts(Collection<Node> nodes) {
    Map<Node, EventContext.Attempt> found = new HashMap<>();
    if (!nodes.isEmpty()) {
      Columns<Node> columns = Columns.of(nodes).texts(Node::uid).texts(Node::id);
      List<Row> rows = rows(columns.query(pool, ExecutionViewSql.LATEST_ATTEMPTS));
      var interfaces = interfaces(ResourceType.TASK, rows.stream().map(HistoryLookup::task));
      for (Row row : rows) {
        found.put(
            new Node(row.getString("uid"), row.getString("node_id")),
            new EventContext.Attempt(
                task(row),
                row.getInteger("attempt"),
                Optional.ofNullable(interfaces.get(task(row)))));
      }
    }
    return found;
  }

  /** Only events of version 2 have interfaces. */
  private Map<Identifier, TypedInterface> interfaces(ResourceType type, Stream<Identifier> ids) {
    return isV2
        ? catalog.interfaces(type, ids.distinct().toList()).await().atMost(QUERY_TIMEOUT)
        : Map.of();
  }

  private static Identifier workflow(Row row) {
    return Stored.identifier(row, ResourceType.WORKFLOW, "workflow_");
  }

  private static Identifier task(Row row) {
    return Stored.identifier(row, ResourceType.TASK, "task_");
  }

  private static List<Row> rows(Uni<List<Row>> query) {
    return query.await().atMost(QUERY_TIMEOUT);
  }

  private static String uid(Transition transition) {
    return transition.getExecution().getRef().getUid();
  }
}
