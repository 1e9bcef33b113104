package turboprop.admin.history.cloudevent;

import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.ExecutionSpec;
import flyteidl.core.CompiledTask;
import flyteidl.core.Identifier;
import flyteidl.core.NodeExecution;
import flyteidl.core.ResourceType;
import flyteidl.core.TypedInterface;
import flyteidl.core.WorkflowTemplate;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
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
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Stored;
import turboprop.v1.Transition;

/** Checks transitions against the history, and looks up their {@link EventContext}. It blocks. */
record HistoryLookup(Pool pool, boolean isV2) {
  private static final Duration QUERY_TIMEOUT = Duration.ofMinutes(1);

  private static final String EXECUTIONS =
      """
      select e.uid, e.last_sequence,
        (select body from admin.transitions t
         where e.ended and t.execution_id = e.id and t.sequence = e.last_sequence) as outcome,
        case when $2 then e.spec end as spec,
        (select outline from admin.workflows w
         where $2 and e.ended and (w.project, w.domain, w.name, w.version)
           = (e.workflow_project, e.workflow_domain, e.workflow_name collate "C",
              e.workflow_version collate "C")) as outline
      from admin.executions e where e.uid = any($1)
      """;

  private static final String SET_ASIDE =
      """
      select kafka_partition, kafka_offset from admin.set_aside_transitions
      where (kafka_partition, kafka_offset) in (select * from unnest($1::int[], $2::bigint[]))
      """;

  private static final String LATEST_ATTEMPTS =
      """
      select n.uid, n.node_id, a.attempt, a.task_project, a.task_domain, a.task_name,
        a.task_version,
        (select compiled from admin.tasks t
         where $3 and (t.project, t.domain, t.name, t.version)
           = (a.task_project, a.task_domain, a.task_name collate "C",
              a.task_version collate "C")) as compiled
      from unnest($1::text[], $2::text[]) n (uid, node_id)
      join admin.executions e on e.uid = n.uid,
      lateral (select * from admin.task_executions
               where execution_id = e.id and node_id = n.node_id collate "C"
               order by attempt desc limit 1) a
      """;

  /** A transition, and where it is in the topic. */
  record Read(Position position, Transition transition) {}

  record Position(int partition, long offset) {}

  /** A transition that is to be published. */
  record Event(Transition transition, EventContext context) {}

  private record Node(String uid, String id) {}

  private record Execution(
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
  Optional<List<Event>> resolve(List<Read> batch) {
    Map<String, Execution> executions = executions(batch);
    List<Read> ahead = new ArrayList<>();
    List<Transition> valid = new ArrayList<>();
    for (Read read : batch) {
      Execution execution = executions.get(uid(read.transition()));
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
        valid.stream().map(t -> new Event(t, context(t, executions, attempts))).toList());
  }

  private EventContext context(
      Transition transition,
      Map<String, Execution> executions,
      Map<Node, EventContext.Attempt> attempts) {
    Execution execution = executions.get(uid(transition));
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

  private Map<String, Execution> executions(List<Read> batch) {
    List<String> uids = batch.stream().map(read -> uid(read.transition())).distinct().toList();
    Map<String, Execution> found = new HashMap<>();
    for (Row row : rows(Columns.of(uids).texts(uid -> uid).and(isV2).query(pool, EXECUTIONS))) {
      found.put(
          row.getString("uid"),
          new Execution(
              row.getLong("last_sequence"),
              Stored.optional(row, "outcome", Transition.parser()),
              Stored.optional(row, "spec", ExecutionSpec.parser())
                  .orElse(ExecutionSpec.getDefaultInstance())
                  .getMetadata(),
              Stored.optional(row, "outline", WorkflowTemplate.parser())
                  .map(WorkflowTemplate::getInterface)));
    }
    return found;
  }

  private boolean areSetAside(List<Read> ahead) {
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
      Columns<Node> columns = Columns.of(nodes).texts(Node::uid).texts(Node::id).and(isV2);
      for (Row row : rows(columns.query(pool, LATEST_ATTEMPTS))) {
        found.put(new Node(row.getString("uid"), row.getString("node_id")), attempt(row));
      }
    }
    return found;
  }

  private static EventContext.Attempt attempt(Row row) {
    return new EventContext.Attempt(
        Identifier.newBuilder()
            .setResourceType(ResourceType.TASK)
            .setProject(row.getString("task_project"))
            .setDomain(row.getString("task_domain"))
            .setName(row.getString("task_name"))
            .setVersion(row.getString("task_version"))
            .build(),
        row.getInteger("attempt"),
        Stored.optional(row, "compiled", CompiledTask.parser())
            .map(task -> task.getTemplate().getInterface()));
  }

  private static RowSet<Row> rows(Uni<RowSet<Row>> query) {
    return query.await().atMost(QUERY_TIMEOUT);
  }

  private static String uid(Transition transition) {
    return transition.getExecution().getRef().getUid();
  }
}
