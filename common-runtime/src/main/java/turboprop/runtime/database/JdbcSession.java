package turboprop.runtime.database;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.PgConnection;

/** Puts a JDBC connection under the {@link ConnectionWatchdog}, for as long as it is borrowed. */
final class JdbcSession {
  private static final Logger LOG = Logger.getLogger(JdbcSession.class);

  private final WatchedSession session;
  private final ConnectionWatchdog watchdog;
  private final Future<?> ticks;

  private JdbcSession(
      Connection physical,
      ConnectionWatchdog watchdog,
      ScheduledExecutorService timer,
      Duration tick) {
    WatchedSession watched = new WatchedSession(() -> abort(physical));
    this.session = watched;
    this.watchdog = watchdog;
    watchdog.watch(watched);
    ticks =
        timer.scheduleWithFixedDelay(
            () -> {
              watched.tick();
              watchdog.check(watched);
            },
            tick.toMillis(),
            tick.toMillis(),
            TimeUnit.MILLISECONDS);
  }

  static Connection watch(
      Connection borrowed,
      ConnectionWatchdog watchdog,
      ScheduledExecutorService timer,
      Duration tick)
      throws SQLException {
    // A pool's wrapper does more on an abort than close the socket.
    Connection physical = borrowed.unwrap(PgConnection.class);
    JdbcSession jdbc = new JdbcSession(physical, watchdog, timer, tick);
    Connection connection = (Connection) jdbc.reporting(Connection.class, borrowed);
    try (Statement statement = connection.createStatement()) {
      statement.execute(
          "set application_name = '%s'; %s".formatted(jdbc.session.name, Database.KEEP_ALIVE));
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
    return connection;
  }

  private Object reporting(Class<?> type, Object target) {
    return Proxy.newProxyInstance(
        JdbcSession.class.getClassLoader(),
        new Class<?>[] {type},
        (proxy, method, arguments) -> call(target, method, arguments));
  }

  private @Nullable Object call(Object target, Method method, Object @Nullable [] arguments)
      throws Throwable {
    session.callStarted();
    try {
      Object result = method.invoke(target, arguments);
      Class<?> type = method.getReturnType();
      boolean makesCalls = Statement.class.isAssignableFrom(type) || type == DatabaseMetaData.class;
      return makesCalls && result != null ? reporting(type, result) : result;
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    } finally {
      session.callEnded();
      if (target instanceof Connection && method.getName().equals("close")) {
        ticks.cancel(false);
        watchdog.forget(session);
      }
    }
  }

  private static void abort(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      LOG.debug("Cannot close a silent connection", e);
    }
  }
}
