package turboprop.admin.history.notification;

import static org.assertj.core.api.Assertions.assertThat;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import turboprop.admin.history.notification.NoticeTable.QueuedNotice;

@QuarkusTest
class NoticeTableTest {
  private static final Duration LONG = Duration.ofHours(1);

  private final NoticeTable table;
  private final String receiver = "webhook:" + UUID.randomUUID();

  NoticeTableTest(@ReactiveDataSource("admin") Pool pool) {
    this.table = new NoticeTable(pool);
  }

  @Test
  void racingReplicasClaimEachNoticeOnce() {
    List<Notice> notices = add(100);
    List<Uni<List<QueuedNotice>>> claims =
        Stream.generate(() -> table.claim(receiver, 8, LONG, LONG)).limit(15).toList();

    Stream<QueuedNotice> raced =
        await(Uni.join().all(claims).andFailFast()).stream().flatMap(List::stream);
    Stream<QueuedNotice> rest = await(table.claim(receiver, 100, LONG, LONG)).stream();
    assertThat(Stream.concat(raced, rest).map(QueuedNotice::notice))
        .containsExactlyInAnyOrderElementsOf(notices);
  }

  @Test
  void claimOfACrashedReplicaRunsOutAndItsLateResultChangesNothing() {
    add(1);
    QueuedNotice lost = await(table.claim(receiver, 8, Duration.ZERO, LONG)).get(0);
    assertThat(await(table.claim(receiver, 8, LONG, LONG)))
        .extracting(QueuedNotice::attempts)
        .containsExactly(2);

    await(table.postpone(lost, Duration.ZERO, "late"));
    assertThat(await(table.claim(receiver, 8, LONG, LONG))).isEmpty();
  }

  @Test
  void oldNoticeExpiresWithItsLastError() {
    add(1);
    QueuedNotice entry = await(table.claim(receiver, 8, LONG, LONG)).get(0);
    await(table.postpone(entry, Duration.ZERO, "it answered 500"));

    assertThat(await(table.expire(LONG))).isEmpty();
    assertThat(await(table.countByReceiver())).containsEntry(receiver, 1L);
    assertThat(await(table.claim(receiver, 8, LONG, Duration.ZERO))).isEmpty();
    assertThat(await(table.expire(Duration.ZERO)))
        .extracting(QueuedNotice::lastError)
        .containsExactly("it answered 500");
    assertThat(await(table.countByReceiver())).doesNotContainKey(receiver);
  }

  private List<Notice> add(int count) {
    List<Notice> notices =
        Stream.generate(() -> new Notice(UUID.randomUUID(), receiver, "p/d/n", "", "", "{}", false))
            .limit(count)
            .toList();
    await(table.add(notices));
    return notices;
  }

  private static <T> T await(Uni<T> work) {
    return work.await().atMost(Duration.ofMinutes(2));
  }
}
