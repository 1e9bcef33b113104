package turboprop.admin.history.recording;

import flyteidl.core.WorkflowExecution;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.enterprise.context.ApplicationScoped;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.history.cache.TaskCache;
import turboprop.admin.history.notification.Notifier;
import turboprop.admin.history.reconcile.LossReporter;
import turboprop.admin.history.reconcile.UnknownExecutions;
import turboprop.admin.history.signal.SignalStore;
import turboprop.admin.history.watch.Watchers;
import turboprop.admin.launch.launcher.ChildExecutions;
import turboprop.admin.launch.launcher.EagerChildTerminator;
import turboprop.admin.store.DeferredTable;
import turboprop.admin.store.ExecutionProgressSql;
import turboprop.admin.store.ExecutionUpdate;
import turboprop.admin.store.HistoryWriter;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Launch;
import turboprop.v1.AttemptId;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.ChildLaunchRequested;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/**
 * Stores transitions and does what they ask, all in one transaction under the locks of their
 * executions. A transition takes effect once, however often and on whichever replica it arrives.
 */
@ApplicationScoped
public class TransitionRecorder {
  // A plan made while a table is small reads all of it, and a prepared statement keeps that plan
  // until the table is next analyzed. Under load that is thousands of rows later.
  private static final String SETTINGS =
      """
      select set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)
      """;

  private final AdminOutbox outbox;
  private final ChildExecutions children;
  private final EagerChildTerminator eagerChildren;
  private final TaskCache cache;
  private final SignalStore signals;
  private final Watchers watchers;
  private final Notifier notifier;
  private final OutcomeReporter outcomes;
  private final LossReporter losses;
  private final UnknownExecutions unknown;
  private final Counter recorded;
  private final Counter ignored;
  private final Timer batches;
  private final InDoubtReporter inDoubt;
  private volatile Runnable onDeferral = () -> {};

  TransitionRecorder(
      AdminOutbox outbox,
      ChildExecutions children,
      EagerChildTerminator eagerChildren,
      TaskCache cache,
      SignalStore signals,
      Watchers watchers,
      Notifier notifier,
      OutcomeReporter outcomes,
      LossReporter losses,
      UnknownExecutions unknown,
      MeterRegistry metrics) {
    this.outbox = outbox;
    this.children = children;
    this.eagerChildren = eagerChildren;
    this.cache = cache;
    this.signals = signals;
    this.watchers = watchers;
    this.notifier = notifier;
    this.outcomes = outcomes;
    this.losses = losses;
    this.unknown = unknown;
    this.recorded = metrics.counter("turboprop.admin.transitions.recorded");
    this.ignored = metrics.counter("turboprop.admin.transitions.ignored");
    this.batches = metrics.timer("turboprop.admin.transitions.batch");
    this.inDoubt = new InDoubtReporter(metrics);
  }

  /** The listener is told once a request is left to {@link DeferredRequests}. */
  void onDeferral(Runnable listener) {
    onDeferral = listener;
  }

  /** Completes with the commit. Each execution's transitions must be in their order. */
  public Uni<Void> record(List<Transition> transitions) {
    Timer.Sample clock = Timer.start();
    return outbox
        .transact(transaction -> store(transaction, transitions))
        .invoke(() -> clock.stop(batches));
  }

  /**
   * Gives an execution its outcome without its cluster, whose later transitions are then ignored.
   * Does nothing if it has ended.
   */
  public Uni<Void> end(Transaction transaction, String uid, ExecutionChanged outcome) {
    return Statements.first(transaction.sql(), ExecutionProgressSql.LOCK_UNFINISHED, uid)
        .map(found -> found.map(row -> ending(row, outcome)).orElse(List.of()))
        .invoke(last -> last.forEach(transition -> transaction.announce(Records.of(transition))))
        .call(
            last ->
                last.isEmpty() || !outcome.getInDoubt()
                    ? Uni.createFrom().voidItem()
                    : inDoubt.noteOpen(transaction, last.get(0).getExecution().getRef()))
        .chain(last -> store(transaction, last));
  }

  /** If the execution has no transition yet, a QUEUED one comes before the outcome. */
  private static List<Transition> ending(Row execution, ExecutionChanged outcome) {
    ExecutionAccepted accepted = Stored.message(execution, "launch", Launch.parser()).getAccepted();
    ExecutionInfo.Builder info = accepted.getInfo().toBuilder();
    info.getRefBuilder().setCluster(execution.getString("cluster"));
    long told = execution.getLong("sequence");
    Transition last =
        Transition.newBuilder()
            .setExecution(info)
            .setSequence(Math.max(told, 1) + 1)
            .setOccurredAt(Times.timestamp(Instant.now()))
            .setImposed(true)
            .setExecutionChanged(outcome)
            .build();
    if (told > 0) {
      return List.of(last);
    }
    Transition first =
        Transition.newBuilder()
            .setExecution(info)
            .setSequence(1)
            .setOccurredAt(accepted.getSettings().getAcceptedAt())
            .setExecutionChanged(
                ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.QUEUED))
            .build();
    return List.of(first, last);
  }

  private Uni<Void> store(Transaction transaction, List<Transition> transitions) {
    return lock(transaction.sql(), transitions)
        .map(executions -> new FoldedBatch(executions, transitions))
        .call(folded -> write(transaction, folded))
        .call(folded -> cache.serve(transaction, folded.cache()))
        .call(
            folded -> Statements.inOrder(folded.requests(), request -> serve(transaction, request)))
        .call(folded -> notifier.queue(transaction, folded.outcomes()))
        .invoke(folded -> folded.unknown().forEach(each -> unknown.onTransition(transaction, each)))
        .invoke(folded -> transaction.afterCommit(() -> count(folded)))
        .replaceWithVoid();
  }

  private static Uni<List<Row>> lock(SqlClient sql, List<Transition> transitions) {
    Set<String> uids =
        transitions.stream()
            .map(transition -> transition.getExecution().getRef().getUid())
            .collect(Collectors.toSet());
    return Uni.combine()
        .all()
        .unis(
            Statements.rows(sql, SETTINGS),
            Columns.of(uids).texts(uid -> uid).query(sql, ExecutionProgressSql.LOCK_BATCH))
        .with((settings, executions) -> executions);
  }

  /** The connection pipelines the statements, so together they cost one round trip. */
  private Uni<?> write(Transaction transaction, FoldedBatch folded) {
    List<ExecutionUpdate> updates = folded.updates();
    List<Uni<Void>> statements =
        new ArrayList<>(HistoryWriter.statements(transaction.sql(), updates));
    statements.add(
        watchers.announce(transaction, updates.stream().map(ExecutionUpdate::recorded).toList()));
    folded.gates().forEach(gate -> statements.add(declareSignal(transaction, gate)));
    return Uni.join().all(statements).andFailFast();
  }

  private Uni<Void> declareSignal(Transaction transaction, FoldedBatch.Request gate) {
    Transition transition = gate.transition();
    ExecutionRef execution = transition.getExecution().getRef();
    return signals.requested(
        transaction, gate.executionId(), execution, transition.getSignalRequested());
  }

  private Uni<Void> serve(Transaction transaction, FoldedBatch.Request request) {
    Transition transition = request.transition();
    long id = request.executionId();
    return switch (transition.getKindCase()) {
      case CHILD_LAUNCH_REQUESTED -> launchChild(transaction, request);
      case CHILD_ABORT_REQUESTED ->
          abortChild(transaction, id, transition.getChildAbortRequested());
      case EAGER_CHILDREN_ABORT_REQUESTED ->
          eagerChildren.abortRequested(
              transaction,
              id,
              transition.getExecution().getRef(),
              transition.getEagerChildrenAbortRequested());
      case LAUNCH_PLANS_REQUESTED ->
          defer(
              transaction,
              request,
              Optional.of(transition.getLaunchPlansRequested().getRequester()));
      case KIND_NOT_SET -> defer(transaction, request, Optional.empty());
      case BUDGET_OVERRUN -> {
        children.overran(transaction, transition.getBudgetOverrun());
        yield Uni.createFrom().voidItem();
      }
      case EXECUTION_CHANGED -> {
        children.ended(transaction, request.replyTo(), transition);
        transaction.afterCommit(() -> outcomes.recorded(transition));
        yield withdrawForgottenRequests(transaction, request)
            .chain(() -> children.abortForgottenChildren(transaction, id, transition));
      }
      default -> throw new IllegalArgumentException("Cannot serve " + transition.getKindCase());
    };
  }

  /**
   * Defers a launch that needs the blob store. With small inputs it is tried here first, though the
   * launch plan's defaults may still make them large.
   */
  private Uni<Void> launchChild(Transaction transaction, FoldedBatch.Request request) {
    ChildLaunchRequested launch = request.transition().getChildLaunchRequested();
    Optional<AttemptId> requester = Optional.of(launch.getRequester());
    if (launch.hasRecoverFrom() || launch.getInputs().hasBlob()) {
      return defer(transaction, request, requester);
    }
    return children
        .childLaunchRequested(transaction, request.executionId(), launch)
        .onFailure(BlobStoreUnavailable.class)
        .recoverWithUni(() -> defer(transaction, request, requester));
  }

  private Uni<Void> abortChild(Transaction transaction, long parentId, ChildAbortRequested abort) {
    return DeferredTable.withdraw(transaction.sql(), parentId, abort.getRequester())
        .chain(() -> children.childAbortRequested(transaction, parentId, abort));
  }

  /** Only an execution that ends in doubt can still have deferred requests for children. */
  private static Uni<Void> withdrawForgottenRequests(
      Transaction transaction, FoldedBatch.Request end) {
    return end.transition().getExecutionChanged().getInDoubt()
        ? DeferredTable.withdrawAll(transaction.sql(), end.executionId())
        : Uni.createFrom().voidItem();
  }

  private Uni<Void> defer(
      Transaction transaction, FoldedBatch.Request request, Optional<AttemptId> requester) {
    transaction.afterCommit(onDeferral);
    return DeferredTable.insert(
        transaction.sql(), request.executionId(), requester, request.transition());
  }

  private void count(FoldedBatch folded) {
    recorded.increment(folded.recorded());
    ignored.increment(folded.ignored());
    for (ExecutionUpdate update : folded.updates()) {
      ExecutionRef execution = update.recorded().get(0).getExecution().getRef();
      update.gaps().forEach(gap -> losses.onGap(execution, gap));
      update.recorded().forEach(losses::onRecorded);
      update.recorded().forEach(inDoubt::note);
    }
  }
}
