package turboprop.runtime.database;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.pgclient.PgConnection;
import io.vertx.sqlclient.SqlConnection;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL LISTEN that reconnects by itself. Its state belongs to one event loop. */
public final class ListenSubscription {
  private static final Logger LOG = Logger.getLogger(ListenSubscription.class);
  private static final int REPEAT_TICKS = 5;

  private final Context context;
  private final Supplier<Future<SqlConnection>> connect;
  private final Duration tick;
  private final String listen;
  private final Runnable onListening;
  private final Consumer<String> onPayload;
  private @Nullable SqlConnection current;
  private volatile boolean closed;

  ListenSubscription(
      Context context,
      Supplier<Future<SqlConnection>> connect,
      Duration tick,
      String channel,
      Runnable onListening,
      Consumer<String> onPayload) {
    this.context = context;
    this.connect = connect;
    this.tick = tick;
    this.listen = "listen " + channel;
    this.onListening = onListening;
    this.onPayload = onPayload;
  }

  void start() {
    context.runOnContext(
        start ->
            connect
                .get()
                .onSuccess(this::use)
                .onFailure(
                    cause -> {
                      LOG.debugf("Cannot %s yet: %s", listen, cause.getMessage());
                      startAgain();
                    }));
  }

  public void close() {
    closed = true;
    context.runOnContext(
        stop -> {
          if (current != null) {
            current.close();
          }
        });
  }

  private void use(SqlConnection connection) {
    current = connection;
    PgConnection.cast(connection)
        .notificationHandler(notification -> onPayload.accept(notification.getPayload()))
        .exceptionHandler(cause -> LOG.debugf("Cannot %s any more: %s", listen, cause))
        .closeHandler(lost -> startAgain());
    listen(connection).onSuccess(listening -> onListening.run());
  }

  /** Repeats the LISTEN regularly, because only a call can reveal that the connection is silent. */
  private Future<?> listen(SqlConnection connection) {
    return connection
        .query(listen)
        .execute()
        .onSuccess(done -> after(tick.multipliedBy(REPEAT_TICKS), () -> listen(connection)))
        .onFailure(cause -> connection.close());
  }

  private void startAgain() {
    after(tick.dividedBy(2), this::start);
  }

  private void after(Duration delay, Runnable work) {
    if (!closed) {
      context.owner().setTimer(delay.toMillis(), timer -> work.run());
    }
  }
}
