package turboprop.admin.outbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.admin.launch.Launchpad.eventually;

import com.google.protobuf.StringValue;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.Wiretap;
import turboprop.runtime.machine.Topics;
import turboprop.state.v1.Outgoing;

@QuarkusTest
class OutboxTest {
  /** Nothing else in these tests reads or writes it. */
  private static final String TOPIC = Topics.taskCommands("east");

  private final Outbox outbox;
  private final Pool pool;
  private final Wiretap wiretap;

  OutboxTest(Outbox outbox, @ReactiveDataSource("admin") Pool pool, Wiretap wiretap) {
    this.outbox = outbox;
    this.pool = pool;
    this.wiretap = wiretap;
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
            .execute(Tuple.of(Outbox.encode(List.of(record("sweep", "orphan")))))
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
    return wiretap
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
