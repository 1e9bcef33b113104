package turboprop.runtime.blob;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;

public final class CallerContext {
  private CallerContext() {}

  /** Emits the result on the subscriber's Vert.x context, if it has one. */
  public static <T> Uni<T> answering(Uni<T> work) {
    return Uni.createFrom()
        .deferred(
            () -> {
              Context caller = Vertx.currentContext();
              return caller == null
                  ? work
                  : work.emitOn(task -> caller.runOnContext(v -> task.run()));
            });
  }
}
