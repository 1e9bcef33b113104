package turboprop.admin.base.orm;

import io.quarkus.hibernate.orm.PersistenceUnit;
import io.quarkus.vertx.core.runtime.context.VertxContextSafetyToggle;
import io.smallrye.common.vertx.VertxContext;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.util.function.Function;
import java.util.function.Supplier;
import org.hibernate.reactive.mutiny.Mutiny;

/**
 * Hibernate keeps its session in the Vert.x context, so each unit of work gets a context of its
 * own. Callers can then be on any thread and run several at once, and are answered on theirs.
 */
@Singleton
public final class HibernateSessions {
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
            session
                .createNativeQuery(
                    "select 1 from pg_advisory_xact_lock(hashtextextended(:key, 0))", Integer.class)
                .setParameter("key", key)
                .getSingleResult()
                .chain(() -> work.apply(session)));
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
