package turboprop.runtime.database;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.impl.VertxInternal;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.impl.NetSocketInternal;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.impl.PgConnectionFactory;
import io.vertx.sqlclient.SqlConnection;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Opens connections that can be closed at any moment, also in the middle of logging in. */
final class DatabaseConnector extends PgConnectionFactory {
  /** How long the server may take over a step of the login. */
  static final int TIMEOUT_TICKS = 10;

  /** PgBouncer refuses a login that sets most other parameters. */
  private static final Set<String> LOGIN_PARAMETERS =
      Set.of("application_name", "client_encoding", "DateStyle");

  private final Duration tick;

  DatabaseConnector(VertxInternal vertx, PgConnectOptions options, Duration tick) {
    super(vertx, () -> Future.succeededFuture(options));
    this.tick = tick;
  }

  /**
   * Fails with {@link DatabaseUnavailable}.
   *
   * @param onTick is called after each tick of the session, once it has logged in
   */
  Future<SqlConnection> open(
      Context context, PgConnectOptions options, SessionChannel channel, Runnable onTick) {
    WatchedSession session = channel.session;
    Login login = new Login(options);
    Runnable eachTick =
        () -> {
          if (login.isDone) {
            onTick.run();
          } else if (session.waitedTicks() >= TIMEOUT_TICKS) {
            session.disconnect();
          }
        };
    login.onSocket =
        socket -> channel.attach(socket.channelHandlerContext().channel(), tick, eachTick);
    login.addProperty("application_name", session.name);
    login.setConnectTimeout((int) tick.multipliedBy(TIMEOUT_TICKS).toMillis());
    return connect(context, login)
        .map(
            connection -> {
              login.isDone = true;
              channel.loggedIn();
              return connection;
            })
        .recover(
            cause -> {
              session.disconnect();
              return Future.failedFuture(new DatabaseUnavailable(cause));
            });
  }

  /** The statements that set the parameters which the login leaves out. */
  static String settingsOf(PgConnectOptions options) {
    return options.getProperties().entrySet().stream()
        .filter(parameter -> !LOGIN_PARAMETERS.contains(parameter.getKey()))
        .map(it -> "set %s = '%s'; ".formatted(it.getKey(), it.getValue().replace("'", "''")))
        .collect(Collectors.joining());
  }

  /** The driver exposes its socket only after the login, so a proxy captures it on connecting. */
  @Override
  protected NetClient netClient(NetClientOptions options) {
    NetClient client = super.netClient(options);
    if (!(options instanceof Login login)) {
      return client;
    }
    InvocationHandler showingSockets =
        (proxy, method, arguments) -> {
          Object result = method.invoke(client, arguments);
          return result instanceof Future<?> connecting
              ? connecting.andThen(
                  outcome -> {
                    if (outcome.result() instanceof NetSocketInternal socket) {
                      login.onSocket.accept(socket);
                    }
                  })
              : result;
        };
    return (NetClient)
        Proxy.newProxyInstance(
            NetClient.class.getClassLoader(), new Class<?>[] {NetClient.class}, showingSockets);
  }

  /** The options of one connection. */
  private static final class Login extends PgConnectOptions {
    Consumer<NetSocketInternal> onSocket = socket -> {};
    volatile boolean isDone;

    Login(PgConnectOptions options) {
      super(options);
      getProperties().keySet().retainAll(LOGIN_PARAMETERS);
    }
  }
}
