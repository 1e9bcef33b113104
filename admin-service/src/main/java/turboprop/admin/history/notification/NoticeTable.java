package turboprop.admin.history.notification;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;

/** The queue of notices. Times are the database's, so replicas need not agree on a clock. */
record NoticeTable(SqlClient sql) {
  static final int EXPIRY_BATCH = 1000;

  private static final String INSERT =
      """
      insert into admin.notifications (id, receiver, execution, address, subject, body, html)
      select id::uuid, receiver, execution, address, subject, body, html
      from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[],
                  $7::boolean[]) n (id, receiver, execution, address, subject, body, html)
      on conflict do nothing
      """;

  private static final String CLAIM =
      """
      with due as materialized (
        select id from admin.notifications
        where receiver = $1 and due_at <= now() and created_at > now() - make_interval(secs => $4)
        order by due_at limit $2 for update skip locked)
      update admin.notifications n
      set due_at = now() + make_interval(secs => $3), attempts = attempts + 1
      from due where n.id = due.id returning n.*
      """;

  private static final String POSTPONE =
      """
      update admin.notifications set due_at = now() + make_interval(secs => $3), last_error = $4
      where id = $1 and attempts = $2
      """;

  private static final String EXPIRE =
      """
      delete from admin.notifications where id = any(array(
        select id from admin.notifications
        where due_at <= now() and created_at <= now() - make_interval(secs => $1)
        limit %d for update skip locked))
      returning id, receiver, execution, address, subject, '' as body, html, attempts, last_error
      """
          .formatted(EXPIRY_BATCH);

  /** A queued notice. A claim counts as an attempt. */
  record QueuedNotice(Notice notice, int attempts, String lastError) {}

  Uni<Void> add(List<Notice> notices) {
    return Columns.of(notices)
        .texts(notice -> notice.id().toString())
        .texts(Notice::receiver)
        .texts(Notice::execution)
        .texts(Notice::address)
        .texts(Notice::subject)
        .texts(Notice::body)
        .flags(Notice::html)
        .write(sql, INSERT);
  }

  /** Takes notices that are due. No other replica gets them until the lease is over. */
  Uni<List<QueuedNotice>> claim(String receiver, long most, Duration lease, Duration maxAge) {
    return Statements.list(
        sql, CLAIM, NoticeTable::entry, receiver, most, seconds(lease), seconds(maxAge));
  }

  Uni<Void> postpone(QueuedNotice claimed, Duration pause, String error) {
    return Statements.run(
        sql,
        POSTPONE,
        claimed.notice().id(),
        claimed.attempts(),
        seconds(pause),
        Stored.text(error));
  }

  Uni<Void> remove(QueuedNotice entry) {
    return Statements.run(
        sql, "delete from admin.notifications where id = $1", entry.notice().id());
  }

  /** Removes a batch of those that are too old, whether or not their receiver still exists. */
  Uni<List<QueuedNotice>> expire(Duration maxAge) {
    return Statements.list(sql, EXPIRE, NoticeTable::entry, seconds(maxAge));
  }

  Uni<Map<String, Long>> countByReceiver() {
    return Statements.counts(
        sql, "select receiver, count(*) from admin.notifications group by receiver");
  }

  private static QueuedNotice entry(Row row) {
    return new QueuedNotice(
        new Notice(
            row.getUUID("id"),
            row.getString("receiver"),
            row.getString("execution"),
            row.getString("address"),
            row.getString("subject"),
            row.getString("body"),
            row.getBoolean("html")),
        row.getInteger("attempts"),
        row.getString("last_error"));
  }

  private static double seconds(Duration duration) {
    return duration.toMillis() / 1000.0;
  }
}
