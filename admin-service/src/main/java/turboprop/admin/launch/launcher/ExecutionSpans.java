package turboprop.admin.launch.launcher;

import com.google.protobuf.Timestamp;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.function.Function;
import org.jboss.logging.Logger;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionViewSql;
import turboprop.runtime.telemetry.FinishedSpan;
import turboprop.runtime.telemetry.Tracing;
import turboprop.state.v1.ReplyTo;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/**
 * Exports the spans of an execution as a whole and of the call that launched it. Their data is read
 * afterwards, and only if tracing is on.
 */
@Singleton
public final class ExecutionSpans {
  private static final Logger LOG = Logger.getLogger(ExecutionSpans.class);
  private static final String HEADER = "traceparent";

  private final Tracing tracing;
  private final Instance<Pool> pool;

  /** The pool is fetched late because an observer of the router is made before it. */
  ExecutionSpans(Tracing tracing, @ReactiveDataSource("admin") Instance<Pool> pool) {
    this.tracing = tracing;
    this.pool = pool;
  }

  void noteCallers(@Observes Router router) {
    if (tracing.isOn()) {
      router.route().order(Integer.MIN_VALUE + 1).handler(ExecutionSpans::noteCaller);
    }
  }

  /** Call it on the context of the exchange that asks for the launch. */
  public Uni<WorkflowExecutionIdentifier> launching(
      String call, Uni<WorkflowExecutionIdentifier> launch) {
    Context exchange = Vertx.currentContext();
    if (!tracing.isOn() || exchange == null) {
      return launch;
    }
    String caller = exchange.getLocal(HEADER);
    return launch.invoke(
        id -> {
          Timestamp now = Times.timestamp(Instant.now());
          add(
              id,
              row ->
                  new FinishedSpan("admin", ref(id, row), "launch")
                      .named(call)
                      .lasting(createdAt(row), now)
                      .calledBy(caller));
        });
  }

  public void ended(Transition last) {
    if (tracing.isOn()) {
      add(last.getExecution().getRef().getId(), row -> whole(last, row));
    }
  }

  private static FinishedSpan whole(Transition last, Row row) {
    ExecutionInfo info = last.getExecution();
    ExecutionChanged outcome = last.getExecutionChanged();
    FinishedSpan span =
        new FinishedSpan("admin", info.getRef(), FinishedSpan.EXECUTION)
            .named("execution " + info.getLaunchPlan().getName())
            .lasting(createdAt(row), last.getOccurredAt())
            .with("turboprop.workflow", info.getWorkflow().getName())
            .with("turboprop.version", info.getLaunchPlan().getVersion())
            .ending(outcome.getPhase(), outcome.getError());
    return Stored.optional(row, "reply_to", ReplyTo.parser())
        .map(parent -> span.launchedBy(parent.getParent(), parent.getRequester().getNodeId()))
        .orElse(span);
  }

  private void add(WorkflowExecutionIdentifier id, Function<Row, FinishedSpan> span) {
    Statements.first(
            pool.get(), ExecutionViewSql.TIMES, id.getProject(), id.getDomain(), id.getName())
        .subscribe()
        .with(
            row -> row.map(span).ifPresent(tracing::add),
            failure -> LOG.debug("Cannot make a span", failure));
  }

  private static ExecutionRef ref(WorkflowExecutionIdentifier id, Row row) {
    return ExecutionRef.newBuilder().setId(id).setUid(row.getString("uid")).build();
  }

  private static Timestamp createdAt(Row row) {
    return Stored.time(row, "created_at").orElseThrow();
  }

  private static void noteCaller(RoutingContext exchange) {
    String caller = exchange.request().getHeader(HEADER);
    if (caller != null) {
      Vertx.currentContext().putLocal(HEADER, caller);
    }
    exchange.next();
  }
}
