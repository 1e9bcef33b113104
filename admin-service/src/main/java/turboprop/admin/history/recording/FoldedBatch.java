package turboprop.admin.history.recording;

import flyteidl.core.WorkflowExecution;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Row;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.rows.Phases;
import turboprop.admin.history.cache.CacheRequests;
import turboprop.admin.store.ExecutionUpdate;
import turboprop.runtime.machine.NewerRelease;
import turboprop.v1.SequenceRange;
import turboprop.v1.Transition;

/** What one batch of transitions amounts to: the rows to write and the requests to serve. */
final class FoldedBatch {
  /** A transition that asks admin for something other than the cache, or that ends an execution. */
  record Request(long executionId, @Nullable Buffer replyTo, Transition transition) {}

  private record LockedExecution(ExecutionUpdate update, @Nullable Buffer replyTo) {}

  private final Map<String, LockedExecution> byUid = new LinkedHashMap<>();
  private final Map<String, Transition> unknown = new LinkedHashMap<>();
  private final List<Request> requests = new ArrayList<>();
  private final List<Request> gates = new ArrayList<>();
  private final CacheRequests cache = new CacheRequests();
  private int recorded;
  private int ignored;

  FoldedBatch(Iterable<Row> executions, List<Transition> transitions) {
    executions.forEach(this::open);
    transitions.forEach(this::apply);
  }

  private void open(Row row) {
    long id = row.getLong("id");
    WorkflowExecution.Phase phase = WorkflowExecution.Phase.valueOf(row.getString("phase"));
    SequenceRange missed =
        SequenceRange.newBuilder()
            .setFirst(row.getLong("missed_from"))
            .setLast(row.getLong("missed_through"))
            .build();
    ExecutionUpdate update = new ExecutionUpdate(id, row.getLong("last_sequence"), missed, phase);
    byUid.put(
        row.getString("uid"), new LockedExecution(update, row.getDelegate().getBuffer("reply_to")));
    if (row.getBoolean("has_claimed")) {
      cache.mayHaveClaims(id);
    }
  }

  private void apply(Transition transition) {
    LockedExecution execution = byUid.get(transition.getExecution().getRef().getUid());
    if (execution == null) {
      unknown.put(transition.getExecution().getRef().getUid(), transition);
      ignored++;
      return;
    }
    long id = execution.update().id();
    boolean isServed =
        switch (execution.update().apply(transition)) {
          case RECORDED -> {
            recorded++;
            cache.add(id, transition);
            yield isRequest(transition);
          }
          case LATE -> {
            ignored++;
            // A cluster that came back cannot stop its work until it hears of its children.
            yield concernsChild(transition);
          }
          case REPEAT -> {
            ignored++;
            yield false;
          }
        };
    if (isServed) {
      Request request = new Request(id, execution.replyTo(), transition);
      (transition.hasSignalRequested() ? gates : requests).add(request);
    }
  }

  private static boolean isRequest(Transition transition) {
    return concernsChild(transition)
        || transition.hasLaunchPlansRequested()
        || transition.hasSignalRequested()
        || transition.hasBudgetOverrun()
        || (transition.getKindCase() == Transition.KindCase.KIND_NOT_SET
            && NewerRelease.hasUnknownKind(transition))
        || Phases.isOutcome(transition);
  }

  private static boolean concernsChild(Transition transition) {
    return transition.hasChildLaunchRequested()
        || transition.hasChildAbortRequested()
        || transition.hasEagerChildrenAbortRequested();
  }

  /** The executions that have new transitions. */
  List<ExecutionUpdate> updates() {
    return byUid.values().stream()
        .map(LockedExecution::update)
        .filter(update -> !update.recorded().isEmpty())
        .toList();
  }

  /** The requests that may depend on those before them. */
  List<Request> requests() {
    return requests;
  }

  /** The requests of gates that have begun to wait, which depend on no other. */
  List<Request> gates() {
    return gates;
  }

  /** The last transitions of the executions that this batch ends. */
  List<Transition> outcomes() {
    return requests.stream().map(Request::transition).filter(Phases::isOutcome).toList();
  }

  /** The latest transition of each execution that has no row, unless that is its outcome. */
  List<Transition> unknown() {
    return unknown.values().stream().filter(latest -> !Phases.isOutcome(latest)).toList();
  }

  CacheRequests cache() {
    return cache;
  }

  int recorded() {
    return recorded;
  }

  int ignored() {
    return ignored;
  }
}
