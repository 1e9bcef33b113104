package turboprop.admin.base.outbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.admin.launch.launcher.LaunchDriver.eventually;

import com.google.protobuf.StringValue;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Tuple;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.TopicReader;
import turboprop.runtime.machine.Topics;
import turboprop.state.v1.Outgoing;

@QuarkusTest
class AdminOutboxTest {
  /** Nothing else in these tests reads or writes it. */
  private static final String TOPIC = Topics.taskCommands("east");

  private final AdminOutbox outbox;
  private final Pool pool;
  private final TopicReader topicReader;

  AdminOutboxTest(
      AdminOutbox outbox, @ReactiveDataSource("admin") Pool pool, TopicReader topicReader) {
    this.outbox = outbox;
    this.pool = pool;
    this.topicReader = topicReader;
  }

  @Test
  void onlyWhatCommitsIsPublished() {
    assertThatThrownBy(
            () ->
                announce("rolled back", Uni.createFrom().failure(new IllegalStateException("no"))))
        .hasMessage("no");
    announce("committed", Uni.createFrom().voidItem());
    assertThat(eventually(() -> published("commit"), values -> !values.isEmpty()))
        .containsExactly("committed");
  }

  @Test
  void rowThatAnotherReplicaLeftBehindIsSentAndDeleted() {
    long row =
        pool.preparedQuery(
                "insert into admin.outbox (due_at, records) values (now(), $1) returning id")
            .execute(Tuple.of(AdminOutbox.encode(List.of(record("sweep", "orphan")))))
            .await()
            .indefinitely()
            .iterator()
            .next()
            .getLong(0);
    assertThat(eventually(() -> published("sweep"), values -> !values.isEmpty()))
        .containsExactly("orphan");
    eventually(
        () ->
            pool.preparedQuery("select id from admin.outbox where id = $1")
                .execute(Tuple.of(row))
                .await()
                .indefinitely()
                .size(),
        rows -> rows == 0);
  }

  @Test
  void transactionsThatWaitForALockLeaveItsHolderASecondConnection() {
    String lock = "select 1 from pg_advisory_xact_lock(77)";
    String waiters =
        "select from pg_locks where locktype = 'advisory' and objid = 77 and not granted";
    var locked = new CompletableFuture<Boolean>();
    var done = new CompletableFuture<Boolean>();
    var holder =
        outbox
            .transact(
                transaction ->
                    transaction
                        .sql()
                        .query(lock)
                        .execute()
                        .invoke(() -> locked.complete(true))
                        .chain(() -> Uni.createFrom().completionStage(done)))
            .subscribeAsCompletionStage();
    locked.join();
    var others =
        IntStream.range(0, 50)
            .mapToObj(
                n ->
                    outbox
                        .transact(other -> other.sql().query(lock).execute())
                        .subscribeAsCompletionStage())
            .toList();
    try {
      eventually(
          () -> pool.query(waiters).execute().await().atMost(Duration.ofSeconds(10)).size(),
          n -> n > 5);
    } finally {
      done.complete(true);
    }
    assertThat(holder).succeedsWithin(Duration.ofMinutes(1));
    assertThat(others).allSatisfy(other -> assertThat(other).succeedsWithin(Duration.ofMinutes(1)));
  }

  @Test
  void everyTransactionHasALimitOnItsSilence() {
    String show = "show idle_in_transaction_session_timeout";
    var usual = outbox.transact(transaction -> transaction.sql().query(show).execute());
    var raised =
        outbox.transact(
            slow -> slow.allowLongPauses().chain(() -> slow.sql().query(show).execute()));

    assertThat(raised.await().indefinitely().iterator().next().getString(0)).isEqualTo("2min");
    assertThat(usual.await().indefinitely().iterator().next().getString(0)).isEqualTo("15s");
  }

  private void announce(String value, Uni<Void> outcome) {
    outbox
        .transact(
            transaction ->
                outcome
                    .onSubscription()
                    .invoke(() -> transaction.announce(record("commit", value))))
        .await()
        .indefinitely();
  }

  private List<String> published(String key) {
    return topicReader
        .read(TOPIC, key, StringValue.getDefaultInstance())
        .map(StringValue::getValue)
        .toList();
  }

  private static Outgoing record(String key, String value) {
    return Outgoing.newBuilder()
        .setTopic(TOPIC)
        .setKey(key)
        .setValue(StringValue.of(value).toByteString())
        .build();
  }
}
