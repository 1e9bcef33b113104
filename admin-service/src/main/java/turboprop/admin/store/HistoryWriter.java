package turboprop.admin.store;

import flyteidl.core.ExecutionError;
import flyteidl.core.WorkflowExecution;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Phases;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;

/** Writes a folded batch: one statement per table that it touches, and no read. */
public final class HistoryWriter {
  private static final int MAX_REASON_BYTES = 64 * 1024;

  private static final String TRANSITIONS =
      """
      insert into admin.transitions (execution_id, sequence, own, body)
      select * from unnest($1::bigint[], $2::bigint[], $3::boolean[], $4::bytea[])
      """;

  private static final String NODES =
      """
      insert into admin.node_executions as n
        (execution_id, node_id, parent_node_id, parent_attempt, first_sequence, last_sequence,
         inputs_sequence, created_at, updated_at, started_at, phase, ended, cache_status,
         error_kind, error_code, child_name, graph)
      select * from unnest($1::bigint[], $2::text[], $3::text[], $4::int[], $5::bigint[],
        $6::bigint[], $7::bigint[], $8::timestamptz[], $9::timestamptz[], $10::timestamptz[],
        $11::text[], $12::boolean[], $13::text[], $14::text[], $15::text[], $16::text[],
        $17::bytea[])
      on conflict (execution_id, node_id) do update set
        last_sequence = excluded.last_sequence,
        inputs_sequence = coalesce(excluded.inputs_sequence, n.inputs_sequence),
        updated_at = excluded.updated_at,
        started_at = coalesce(n.started_at, excluded.started_at),
        phase = excluded.phase,
        ended = excluded.ended,
        cache_status = excluded.cache_status,
        error_kind = excluded.error_kind,
        error_code = excluded.error_code,
        child_name = excluded.child_name,
        graph = coalesce(excluded.graph, n.graph)
      """;

  private static final String ATTEMPTS =
      """
      insert into admin.task_executions as a
        (execution_id, node_id, attempt, last_sequence, reports, created_at, updated_at,
         started_at, phase, ended, task_project, task_domain, task_name, task_version, reasons)
      select * from unnest($1::bigint[], $2::text[], $3::int[], $4::bigint[], $5::int[],
        $6::timestamptz[], $7::timestamptz[], $8::timestamptz[], $9::text[], $10::boolean[],
        $11::text[], $12::text[], $13::text[], $14::text[], $15::bytea[])
      on conflict (execution_id, node_id, attempt) do update set
        last_sequence = excluded.last_sequence,
        reports = a.reports + excluded.reports,
        updated_at = excluded.updated_at,
        started_at = coalesce(a.started_at, excluded.started_at),
        phase = excluded.phase,
        ended = excluded.ended,
        reasons = case when length(a.reasons) < %d
                       then a.reasons || excluded.reasons else a.reasons end
      """
          .formatted(MAX_REASON_BYTES);

  private static final String ELEMENTS =
      """
      insert into admin.map_elements as m
        (execution_id, node_id, element, last_sequence, phase, summary)
      select * from unnest($1::bigint[], $2::text[], $3::int[], $4::bigint[], $5::text[],
        $6::bytea[])
      on conflict (execution_id, node_id, element) do update set
        last_sequence = excluded.last_sequence, phase = excluded.phase, summary = excluded.summary
      """;

  private static final String CLOSE_WHAT_IS_OPEN =
      """
      with ended as (select * from unnest($1::bigint[], $2::timestamptz[]) u (id, at)),
      nodes as (
        update admin.node_executions n set phase = 'ABORTED', ended = true, updated_at = e.at
        from ended e where n.execution_id = any($1) and n.execution_id = e.id and not n.ended),
      attempts as (
        update admin.task_executions a set phase = 'ABORTED', ended = true, updated_at = e.at
        from ended e where a.execution_id = any($1) and a.execution_id = e.id and not a.ended)
      update admin.map_elements set phase = 'ABORTED'
      where execution_id = any($1) and phase not in ('SUCCEEDED', 'FAILED', 'ABORTED')
      """;

  private record Numbered(long execution, Transition transition) {}

  private HistoryWriter() {}

  /** The statements, in the order in which they must reach the connection. */
  public static List<Uni<Void>> statements(SqlClient sql, List<ExecutionUpdate> updates) {
    Map<Boolean, List<NodeChange>> nodes =
        byRestated(gather(updates, ExecutionUpdate::nodes), node -> node.first().getRestated());
    Map<Boolean, List<AttemptChange>> attempts =
        byRestated(gather(updates, ExecutionUpdate::attempts), each -> each.first().getRestated());
    Map<Boolean, List<ElementChange>> elements =
        byRestated(gather(updates, ExecutionUpdate::elements), ElementChange::restated);
    return List.of(
        transitions(sql, updates),
        progress(sql, updates.stream().filter(update -> !moved(update)).toList()),
        moves(sql, updates.stream().filter(HistoryWriter::moved).toList()),
        missed(sql, updates.stream().filter(ExecutionUpdate::missedChanged).toList()),
        nodes(sql, nodes.getOrDefault(false, List.of()), NODES),
        nodes(sql, nodes.getOrDefault(true, List.of()), NODES + " where not n.ended"),
        attempts(sql, attempts.getOrDefault(false, List.of()), ATTEMPTS),
        attempts(sql, attempts.getOrDefault(true, List.of()), ATTEMPTS + " where not a.ended"),
        elements(sql, elements.getOrDefault(false, List.of()), ELEMENTS),
        elements(
            sql,
            elements.getOrDefault(true, List.of()),
            ELEMENTS + " where m.phase not in ('SUCCEEDED', 'FAILED', 'ABORTED')"),
        closeWhatIsOpen(sql, updates));
  }

  /** A transition resent after a loss has less detail, so it does not change an ended row. */
  private static <T> Map<Boolean, List<T>> byRestated(List<T> changes, Predicate<T> isRestated) {
    return changes.stream().collect(Collectors.partitioningBy(isRestated));
  }

  private static Uni<Void> missed(SqlClient sql, List<ExecutionUpdate> updates) {
    return Columns.of(updates)
        .longs(ExecutionUpdate::id)
        .longs(update -> update.missed().getFirst())
        .longs(update -> update.missed().getLast())
        .write(sql, ExecutionProgressSql.NOTE_GAPS);
  }

  private static boolean moved(ExecutionUpdate update) {
    return update.movedAt() != null || update.startedAt() != null;
  }

  private static Uni<Void> transitions(SqlClient sql, List<ExecutionUpdate> updates) {
    List<Numbered> rows =
        gather(
            updates,
            update -> update.recorded().stream().map(t -> new Numbered(update.id(), t)).toList());
    return Columns.of(rows)
        .longs(Numbered::execution)
        .longs(row -> row.transition().getSequence())
        .flags(row -> row.transition().hasExecutionChanged())
        .messages(row -> withoutRepetition(row.transition()))
        .write(sql, TRANSITIONS);
  }

  /** Leaves out the execution's description, which is large and the same in every transition. */
  private static Transition withoutRepetition(Transition transition) {
    return transition.hasExecutionChanged()
        ? transition
        : transition.toBuilder().clearExecution().build();
  }

  private static Uni<Void> progress(SqlClient sql, List<ExecutionUpdate> updates) {
    return Columns.of(updates)
        .longs(ExecutionUpdate::id)
        .longs(ExecutionUpdate::lastSequence)
        .write(sql, ExecutionProgressSql.ADVANCE);
  }

  private static Uni<Void> moves(SqlClient sql, List<ExecutionUpdate> updates) {
    return Columns.of(updates)
        .longs(ExecutionUpdate::id)
        .longs(ExecutionUpdate::lastSequence)
        .texts(update -> update.phase().name())
        .times(ExecutionUpdate::movedAt)
        .times(ExecutionUpdate::startedAt)
        .flags(ExecutionUpdate::endedNow)
        .messages(update -> update.lastMove().hasOutputs() ? update.lastMove().getOutputs() : null)
        .messages(update -> error(update.lastMove()))
        .texts(update -> kind(error(update.lastMove())))
        .texts(update -> code(error(update.lastMove())))
        .texts(update -> abortCause(update.lastMove()))
        .write(sql, ExecutionProgressSql.CHANGE_PHASE);
  }

  private static Uni<Void> nodes(SqlClient sql, List<NodeChange> changes, String statement) {
    return Columns.of(changes)
        .longs(NodeChange::execution)
        .texts(change -> change.node().getNodeId())
        .texts(change -> change.node().getParentNodeId())
        .ints(change -> change.node().getParentAttempt())
        .longs(change -> change.first().getSequence())
        .longs(change -> change.last().getSequence())
        .longs(NodeChange::inputsSequence)
        .times(change -> change.first().getOccurredAt())
        .times(change -> change.last().getOccurredAt())
        .times(NodeChange::startedAt)
        .texts(change -> change.node().getPhase().name())
        .flags(change -> Phases.isFinal(change.node().getPhase()))
        .texts(change -> change.node().getCacheStatus().name())
        .texts(change -> kind(error(change.node())))
        .texts(change -> code(error(change.node())))
        .texts(change -> change.node().hasChild() ? change.node().getChild().getName() : null)
        .messages(NodeChange::graph)
        .write(sql, statement);
  }

  private static Uni<Void> attempts(SqlClient sql, List<AttemptChange> changes, String statement) {
    return Columns.of(changes)
        .longs(AttemptChange::execution)
        .texts(change -> change.attempt().getId().getNodeId())
        .ints(change -> change.attempt().getId().getAttempt())
        .longs(change -> change.last().getSequence())
        .ints(AttemptChange::reports)
        .times(change -> change.first().getOccurredAt())
        .times(change -> change.last().getOccurredAt())
        .times(AttemptChange::startedAt)
        .texts(change -> Phases.inFlyte(change.attempt().getReport()).name())
        .flags(change -> Phases.isFinal(Phases.inFlyte(change.attempt().getReport())))
        .texts(change -> change.attempt().getTask().getProject())
        .texts(change -> change.attempt().getTask().getDomain())
        .texts(change -> change.attempt().getTask().getName())
        .texts(change -> change.attempt().getTask().getVersion())
        .messages(AttemptChange::reasons)
        .write(sql, statement);
  }

  private static Uni<Void> elements(SqlClient sql, List<ElementChange> changes, String statement) {
    return Columns.of(changes)
        .longs(ElementChange::execution)
        .texts(change -> change.element().getId().getNodeId())
        .ints(change -> change.element().getId().getElement())
        .longs(ElementChange::sequence)
        .texts(change -> change.phase().name())
        .messages(change -> ElementChange.summary(change.element()))
        .write(sql, statement);
  }

  /** Aborts nodes and attempts left open by an abandoned cluster, an engine fault or a loss. */
  private static Uni<Void> closeWhatIsOpen(SqlClient sql, List<ExecutionUpdate> updates) {
    List<ExecutionUpdate> cutShort =
        updates.stream()
            .filter(ExecutionUpdate::endedNow)
            .filter(
                update ->
                    update.phase() != WorkflowExecution.Phase.SUCCEEDED
                        || update.missed().getLast() > 0)
            .toList();
    return Columns.of(cutShort)
        .longs(ExecutionUpdate::id)
        .times(ExecutionUpdate::movedAt)
        .write(sql, CLOSE_WHAT_IS_OPEN);
  }

  private static <T> List<T> gather(
      List<ExecutionUpdate> updates, Function<ExecutionUpdate, Collection<T>> rows) {
    return updates.stream().flatMap(update -> rows.apply(update).stream()).toList();
  }

  private static @Nullable String abortCause(ExecutionChanged move) {
    boolean aborts =
        move.getPhase() == WorkflowExecution.Phase.ABORTING
            || move.getPhase() == WorkflowExecution.Phase.ABORTED;
    return aborts ? move.getReason() : null;
  }

  private static @Nullable ExecutionError error(ExecutionChanged move) {
    return move.hasError() ? move.getError() : null;
  }

  private static @Nullable ExecutionError error(NodeChanged node) {
    return node.hasError() ? node.getError() : null;
  }

  private static @Nullable String kind(@Nullable ExecutionError error) {
    return error == null ? null : error.getKind().name();
  }

  private static @Nullable String code(@Nullable ExecutionError error) {
    return error == null ? null : error.getCode();
  }
}
