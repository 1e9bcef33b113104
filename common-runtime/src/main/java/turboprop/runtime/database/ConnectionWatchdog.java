package turboprop.runtime.database;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.SqlConnection;
import io.vertx.sqlclient.Tuple;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jboss.logging.Logger;

/**
 * Closes the connections that have gone silent. When a call has heard nothing for a while, it asks
 * the server over a new connection whether that session is working. If so, the call waits on,
 * however long it takes. If not, or if the server cannot be asked, every quiet connection is closed
 * at once, and the server is told to end their sessions, which frees their locks.
 */
final class ConnectionWatchdog {
  private static final Logger LOG = Logger.getLogger(ConnectionWatchdog.class);
  private static final int ASK_AFTER_TICKS = 5;

  /** A connection with activity within this many ticks is taken to be healthy. */
  private static final int RECENT_TICKS = 3;

  /** How long a call may wait while the server is alive but has no free connection to ask it on. */
  private static final int FULL_SERVER_TICKS = 120;

  private static final int MAX_ABANDONED = 1000;

  private static final String WORKING =
      """
      select application_name from pg_stat_activity
      where application_name = any ($1)
        and (wait_event_type is distinct from 'Client'
             or state_change > now() - make_interval(secs => $2::float8))""";
  private static final String TERMINATE =
      "select pg_terminate_backend(pid) from pg_stat_activity where application_name = any ($1)";

  private final Context context;
  private final DatabaseConnector connector;
  private final PgConnectOptions options;
  private final Duration tick;
  private final Set<WatchedSession> sessions = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean asking = new AtomicBoolean();

  /** Sessions that were closed while the server could not be told. */
  private final Set<String> abandoned = ConcurrentHashMap.newKeySet();

  ConnectionWatchdog(
      Context context, DatabaseConnector connector, PgConnectOptions options, Duration tick) {
    this.context = context;
    this.connector = connector;
    this.options = options;
    this.tick = tick;
  }

  void watch(WatchedSession session) {
    sessions.add(session);
  }

  void forget(WatchedSession session) {
    sessions.remove(session);
  }

  /** For a connection that broke, which the server may not have noticed. */
  void abandon(WatchedSession session) {
    if (abandoned.size() < MAX_ABANDONED) {
      abandoned.add(session.name);
    }
  }

  /** Call it after each tick of a session. */
  void check(WatchedSession session) {
    if ((isOverdue(session) || !abandoned.isEmpty()) && asking.compareAndSet(false, true)) {
      context.runOnContext(start -> ask().onComplete(done -> asking.set(false)));
    }
  }

  private Future<Void> ask() {
    List<WatchedSession> overdue = sessions.stream().filter(ConnectionWatchdog::isOverdue).toList();
    SessionChannel channel = new SessionChannel();
    Runnable deadline =
        () -> {
          if (channel.session.waitedTicks() >= DatabaseConnector.TIMEOUT_TICKS) {
            channel.session.disconnect();
          }
        };
    return connector
        .open(context, options, channel, deadline)
        .compose(server -> settle(server, overdue).onComplete(done -> server.close()))
        .onFailure(cause -> settleUnanswered(overdue, cause));
  }

  private Future<Void> settle(SqlConnection server, List<WatchedSession> overdue) {
    return working(server, overdue)
        .compose(
            working -> {
              overdue.stream()
                  .filter(s -> working.contains(s.name))
                  .forEach(WatchedSession::confirmed);
              List<WatchedSession> silent = silentAlongWith(overdue);
              silent.forEach(this::abandon);
              return endAbandoned(server)
                  .onSuccess(ended -> disconnect(silent, "it is not working on their calls"));
            });
  }

  private void settleUnanswered(List<WatchedSession> overdue, Throwable cause) {
    if (DatabaseFailures.hasState(cause, DatabaseFailures.TOO_MANY_CONNECTIONS)) {
      overdue.stream()
          .filter(s -> s.quietTicks() < FULL_SERVER_TICKS)
          .forEach(WatchedSession::confirmed);
    }
    List<WatchedSession> silent = silentAlongWith(overdue);
    silent.forEach(this::abandon);
    disconnect(silent, String.valueOf(cause.getMessage()));
  }

  /**
   * Returns all quiet sessions if any is overdue, because connections go silent together. That
   * includes sessions that wait for a lock, which would otherwise take it and time out one after
   * another.
   */
  private List<WatchedSession> silentAlongWith(List<WatchedSession> overdue) {
    return overdue.stream().filter(sessions::contains).anyMatch(ConnectionWatchdog::isOverdue)
        ? sessions.stream().filter(session -> session.quietTicks() >= RECENT_TICKS).toList()
        : List.of();
  }

  private Future<Set<String>> working(SqlConnection server, List<WatchedSession> overdue) {
    double recentSeconds = tick.multipliedBy(RECENT_TICKS).toMillis() / 1e3;
    return server
        .preparedQuery(WORKING)
        .execute(names(overdue.stream().map(s -> s.name).toList()).addDouble(recentSeconds))
        .map(
            rows -> {
              Set<String> names = new HashSet<>();
              rows.forEach(row -> names.add(row.getString(0)));
              return names;
            });
  }

  /** If the server refuses, this is not retried, and its own timeouts end the sessions. */
  private Future<Void> endAbandoned(SqlConnection server) {
    Set<String> ending = Set.copyOf(abandoned);
    return server
        .preparedQuery(TERMINATE)
        .execute(names(ending))
        .andThen(
            outcome -> {
              if (outcome.succeeded() || !DatabaseFailures.isOutage(outcome.cause())) {
                abandoned.removeAll(ending);
              }
            })
        .mapEmpty();
  }

  private void disconnect(List<WatchedSession> silent, String reason) {
    if (!silent.isEmpty()) {
      LOG.warnf("Closing %d silent connections to PostgreSQL: %s", silent.size(), reason);
      silent.forEach(this::forget);
      silent.forEach(WatchedSession::disconnect);
    }
  }

  private static boolean isOverdue(WatchedSession session) {
    return session.waitedTicks() >= ASK_AFTER_TICKS;
  }

  private static Tuple names(Collection<String> names) {
    return Tuple.tuple().addArrayOfString(names.toArray(String[]::new));
  }
}
