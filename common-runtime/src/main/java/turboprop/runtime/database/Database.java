package turboprop.runtime.database;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.impl.VertxInternal;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.spi.PgDriver;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.PoolOptions;
import io.vertx.sqlclient.SqlConnection;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;

/**
 * Opens this process's connections to PostgreSQL. A call on any of them either gets an answer, or
 * fails as an outage once the {@link ConnectionWatchdog} finds the connection silent. So callers
 * need no timeouts.
 */
public final class Database {
  /** Makes the server end the session, and free its locks, if this host disappears. */
  static final String KEEP_ALIVE =
      "set tcp_keepalives_idle = 5; set tcp_keepalives_interval = 2;"
          + " set tcp_keepalives_count = 5; set tcp_user_timeout = 15000";

  private final VertxInternal vertx;
  private final PgConnectOptions options;
  private final Duration tick;
  private final Context context;
  private final DatabaseConnector connector;
  private final ConnectionWatchdog watchdog;

  public Database(Vertx vertx, PgConnectOptions options) {
    this(vertx, options, Duration.ofSeconds(1));
  }

  /** Every deadline is a number of these ticks. */
  Database(Vertx vertx, PgConnectOptions options, Duration tick) {
    this.vertx = (VertxInternal) vertx;
    this.options = options;
    this.tick = tick;
    context = this.vertx.createEventLoopContext();
    connector = new DatabaseConnector(this.vertx, options, tick);
    watchdog = new ConnectionWatchdog(context, connector, options, tick);
  }

  public Pool pool(PoolOptions size) {
    return pool(options, size);
  }

  /** The {@code own} options must name the same server and user. */
  @SuppressWarnings("deprecation") // Vert.x 4 has no other way to give a pool its connections.
  Pool pool(PgConnectOptions own, PoolOptions size) {
    return PgDriver.INSTANCE
        .createPool(vertx, List.of(own), size)
        .connectionProvider(caller -> connect(caller, own));
  }

  /**
   * Listens on a connection of its own, and on a new one whenever that is lost.
   *
   * @param onListening called each time that listening begins; what came before it was missed
   */
  public ListenSubscription listen(
      String channel, Runnable onListening, Consumer<String> onPayload) {
    var subscription =
        new ListenSubscription(
            context, () -> connect(context, options), tick, channel, onListening, onPayload);
    subscription.start();
    return subscription;
  }

  /** Wraps a JDBC data source, so that its connections are watched while they are borrowed. */
  public DataSource watching(DataSource source) {
    InvocationHandler watching =
        (proxy, method, arguments) -> {
          try {
            Object result = method.invoke(source, arguments);
            return result instanceof Connection connection
                ? JdbcSession.watch(connection, watchdog, vertx.getEventLoopGroup(), tick)
                : result;
          } catch (InvocationTargetException e) {
            throw e.getTargetException();
          }
        };
    return (DataSource)
        Proxy.newProxyInstance(
            Database.class.getClassLoader(), new Class<?>[] {DataSource.class}, watching);
  }

  private Future<SqlConnection> connect(Context caller, PgConnectOptions own) {
    SessionChannel channel = new SessionChannel();
    WatchedSession session = channel.session;
    return connector
        .open(caller, own, channel, () -> watchdog.check(session))
        .compose(
            connection -> {
              watchdog.watch(session);
              channel.onClose(
                  () -> {
                    watchdog.forget(session);
                    watchdog.abandon(session);
                  });
              return connection
                  .query(DatabaseConnector.settingsOf(own) + KEEP_ALIVE)
                  .execute()
                  .onFailure(cause -> session.disconnect())
                  .map(connection);
            });
  }
}
