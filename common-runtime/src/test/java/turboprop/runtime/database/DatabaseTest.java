package turboprop.runtime.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.PoolOptions;
import io.vertx.sqlclient.SqlConnection;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import turboprop.embedded.EmbeddedPostgres;
import turboprop.runtime.SilentLink;
import turboprop.runtime.health.Probe;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 2, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DatabaseTest {
  private static final Duration TICK = Duration.ofMillis(200);
  private static final String LOCK = "select pg_advisory_xact_lock(1)::text";
  private static final String LOCKS = "select from pg_locks where locktype = 'advisory'";

  private EmbeddedPostgres postgres;
  private Vertx vertx;
  private SilentLink link;
  private Database database;
  private Pool pool;
  private Pool direct;

  @BeforeAll
  void startServer(@TempDir Path folder) {
    postgres = EmbeddedPostgres.start(folder);
  }

  @AfterAll
  void stopServer() {
    postgres.close();
  }

  @BeforeEach
  void setUp() {
    vertx = Vertx.vertx();
    link = new SilentLink(vertx, postgres.port());
    database = new Database(vertx, options(link.port()), TICK);
    pool = database.pool(new PoolOptions().setMaxSize(8));
    direct = Pool.pool(vertx, options(postgres.port()), new PoolOptions());
  }

  @AfterEach
  void tearDown() throws Exception {
    get(vertx.close());
  }

  @Test
  void oneSilentCallClosesEveryConnectionOfThePool() throws Exception {
    List<Future<SqlConnection>> all = Stream.generate(pool::getConnection).limit(8).toList();
    for (Future<SqlConnection> connection : all) {
      get(get(connection).close());
    }
    link.silenceOpenConnections();

    assertOutage(pool.query("select 1").execute());

    until(() -> link.open() == 0);
    assertThat(get(pool.query("select 1").execute())).hasSize(1);
  }

  @Test
  void transactionsOnSilentConnectionsLoseTheirLocksTogether() throws Exception {
    SqlConnection holder = get(pool.getConnection());
    get(holder.begin());
    get(holder.query(LOCK).execute());
    var waiters =
        Stream.generate(() -> pool.withTransaction(sql -> sql.query(LOCK).execute()))
            .limit(5)
            .toList();
    until(() -> count(LOCKS) == 6);
    link.silenceOpenConnections();

    assertOutage(holder.query("select 1").execute());

    waiters.forEach(DatabaseTest::assertOutage);
    assertOutage(holder.query("select 'after the close'").execute());
    until(() -> count(LOCKS) == 0);
  }

  @Test
  void aLongStatementIsLeftAlone() throws Exception {
    assertThat(get(pool.query("select pg_sleep(3)::text").execute())).hasSize(1);
  }

  @Test
  void callsFailWhileNothingAnswersAndTheirLocksAreFreedAfterwards() throws Exception {
    SqlConnection holder = get(pool.getConnection());
    get(holder.begin());
    get(holder.query(LOCK).execute());
    link.silenceEverything();

    var login = pool.query("select 1").execute();
    assertOutage(holder.query("select 1").execute());
    assertOutage(login);
    until(() -> link.open() == 0);
    assertThat(count(LOCKS)).isEqualTo(1);

    link.passNewConnections();
    assertThat(get(pool.query(LOCK).execute())).hasSize(1);
  }

  @Test
  void anExhaustedOrClosedPoolIsAnOutage() throws Exception {
    Pool small = database.pool(new PoolOptions().setMaxSize(1));
    SqlConnection only = get(small.getConnection());
    get(only.close());
    get(small.close());
    assertOutage(small.query("select 1").execute());

    Pool hasty = database.pool(new PoolOptions().setMaxSize(1).setConnectionTimeout(1));
    until(() -> catchThrowable(() -> get(hasty.getConnection())) == null);
    var connection = hasty.getConnection();
    assertOutage(hasty.query("select 1").execute());
    assertOutage(connection);
  }

  @Test
  void aReadOnlyServerIsAnOutageAndIsNotAskedTwiceOnOneConnection() throws Exception {
    Probe probe = DatabaseReadiness.probe(database);
    String alter = "alter database " + postgres.database();
    SqlConnection operator = get(direct.getConnection());
    get(operator.query(alter + " set default_transaction_read_only = on").execute());
    try {
      assertOutage(pool.query("create table written ()").execute());
      assertThat(probe.ask().get()).isFalse();
    } finally {
      get(operator.query(alter + " reset default_transaction_read_only").execute());
    }

    get(pool.query("create table written ()").execute());
    assertThat(probe.ask().get()).isTrue();
  }

  @Test
  void badDataIsNoOutageAndAMissingTableIsNotTheDatasFault() {
    Throwable badData = catchThrowable(() -> get(pool.query("select 1 / 0").execute()));
    Throwable noTable = catchThrowable(() -> get(pool.query("select from absent").execute()));

    assertThat(badData)
        .matches(DatabaseFailures::isFaultOfTheData)
        .matches(failure -> !DatabaseFailures.isFaultOfTheDatabase(failure));
    assertThat(noTable)
        .matches(DatabaseFailures::isFaultOfTheDatabase)
        .matches(failure -> !DatabaseFailures.isOutage(failure));
  }

  @Test
  void aListenerListensAgainAfterItsConnectionWentSilent() throws Exception {
    AtomicInteger starts = new AtomicInteger();
    List<String> heard = new CopyOnWriteArrayList<>();
    ListenSubscription subscription = database.listen("news", starts::incrementAndGet, heard::add);
    until(() -> starts.get() == 1);

    link.silenceOpenConnections();
    until(() -> starts.get() == 2);
    get(direct.query("notify news, 'again'").execute());

    until(() -> heard.contains("again"));
    subscription.close();
  }

  @Test
  void aMigrationMayBeLongButNotSilent() throws Exception {
    String url = "jdbc:postgresql://127.0.0.1:%d/%s".formatted(link.port(), postgres.database());
    var source =
        Flyway.configure().dataSource(url, postgres.user(), postgres.password()).getDataSource();
    try (Connection connection = database.watching(source).getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute("select pg_advisory_lock(2), pg_sleep(2)");
      link.silenceOpenConnections();

      assertThatThrownBy(() -> statement.execute("select 1")).matches(DatabaseFailures::isOutage);
      until(() -> count(LOCKS) == 0);
    }
  }

  private PgConnectOptions options(int port) {
    return new PgConnectOptions()
        .setHost(postgres.host())
        .setPort(port)
        .setDatabase(postgres.database())
        .setUser(postgres.user())
        .setPassword(postgres.password());
  }

  private int count(String query) throws Exception {
    return get(direct.query(query).execute()).rowCount();
  }

  private static void assertOutage(Future<?> call) {
    assertThatThrownBy(() -> get(call))
        .isInstanceOf(ExecutionException.class)
        .matches(DatabaseFailures::isOutage, "an outage");
  }

  private static void until(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(20)).atMost(Duration.ofMinutes(1)).until(condition);
  }

  private static <T> T get(Future<T> future) throws Exception {
    return future.toCompletionStage().toCompletableFuture().get(1, TimeUnit.MINUTES);
  }
}
