package turboprop.admin.base.orm;

import io.quarkus.hibernate.orm.PersistenceUnit;
import io.quarkus.vertx.core.runtime.context.VertxContextSafetyToggle;
import io.smallrye.common.vertx.VertxContext;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hibernate.reactive.mutiny.Mutiny;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.Page;

/**
 * Runs each unit of work on a Vert.x context of its own, because Hibernate keeps its session in the
 * context. A caller can be on any thread and run several units at once, and gets each result on its
 * own context.
 */
@Singleton
public final class HibernateSessions {
  private static final Pattern PARAMETER = Pattern.compile("\\$(\\d+)");
  private static final String TIMES =
      "(array(select to_timestamp(0) + n * interval '1 microsecond' from unnest((:p$1)::int8[]) n))";

  private final Mutiny.SessionFactory factory;
  private final Vertx vertx;

  HibernateSessions(@PersistenceUnit("admin") Mutiny.SessionFactory factory, Vertx vertx) {
    this.factory = factory;
    this.vertx = vertx;
  }

  public <T> Uni<T> read(Function<Mutiny.StatelessSession, Uni<T>> work) {
    return isolated(() -> factory.withStatelessSession(work));
  }

  public <T> Uni<T> write(Function<Mutiny.StatelessSession, Uni<T>> work) {
    return isolated(() -> factory.withStatelessTransaction(work));
  }

  /** A transaction that waits for any other with the same key, on whichever replica. */
  public <T> Uni<T> writeAlone(String key, Function<Mutiny.StatelessSession, Uni<T>> work) {
    return write(
        session ->
            select(
                    session,
                    "select 1 from pg_advisory_xact_lock(hashtextextended($1, 0))",
                    Integer.class,
                    key)
                .chain(() -> work.apply(session)));
  }

  /**
   * Plans the statement afresh. PostgreSQL would soon give it one plan for all values, and what
   * suits a rare project or name reads every row of a common one.
   */
  public <R> Uni<Page<R>> page(ListQuery query, ListQuery.Sql sql, Class<R> entity) {
    return write(
            session ->
                select(
                        session,
                        "select set_config('plan_cache_mode', 'force_custom_plan', true)",
                        String.class)
                    .chain(() -> select(session, sql.text(), entity, sql.parameters().toArray())))
        .map(rows -> Page.of(rows, query));
  }

  /** For what HQL cannot say. The statement numbers its parameters from $1. */
  public static <R> Uni<List<R>> select(
      Mutiny.StatelessSession session, String sql, Class<R> result, Object... values) {
    var query = session.createNativeQuery(named(sql, values), result);
    bind(query, values);
    return query.getResultList();
  }

  /** As {@link #select}. Yields the number of rows that were changed. */
  public static Uni<Integer> change(Mutiny.StatelessSession session, String sql, Object... values) {
    var query = session.createNativeQuery(named(sql, values));
    bind(query, values);
    return query.executeUpdate();
  }

  /** Hibernate Reactive cannot bind an array of times, so one is passed as microseconds. */
  private static String named(String sql, Object[] values) {
    return PARAMETER
        .matcher(sql)
        .replaceAll(
            mark ->
                values[Integer.parseInt(mark.group(1)) - 1] instanceof OffsetDateTime[]
                    ? TIMES
                    : "(:p$1)");
  }

  private static void bind(Mutiny.AbstractQuery query, Object[] values) {
    for (int i = 0; i < values.length; i++) {
      query.setParameter(
          "p" + (i + 1),
          values[i] instanceof OffsetDateTime[] times
              ? Stream.of(times).map(HibernateSessions::micros).toArray(Long[]::new)
              : values[i]);
    }
  }

  private static long micros(OffsetDateTime time) {
    return time.toEpochSecond() * 1_000_000 + time.getNano() / 1000;
  }

  private <T> Uni<T> isolated(Supplier<Uni<? extends T>> work) {
    return Uni.createFrom()
        .emitter(
            result -> {
              Context caller = vertx.getOrCreateContext();
              Context own = VertxContext.createNewDuplicatedContext(caller);
              VertxContextSafetyToggle.setContextSafe(own, true);
              own.runOnContext(
                  start ->
                      Uni.createFrom()
                          .<T>deferred(work)
                          .emitOn(step -> caller.runOnContext(resume -> step.run()))
                          .subscribe()
                          .with(result::complete, result::fail));
            });
  }
}
