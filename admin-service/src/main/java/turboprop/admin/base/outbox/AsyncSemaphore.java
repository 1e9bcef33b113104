package turboprop.admin.base.outbox;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Limits how many pieces of work run at once. The others wait in order, without blocking. */
final class AsyncSemaphore {
  private record Ticket(CompletableFuture<Boolean> called, @Nullable Context context) {
    void call() {
      if (context == null) {
        called.complete(true);
      } else {
        context.runOnContext(now -> called.complete(true));
      }
    }
  }

  private final Set<Ticket> waiting = new LinkedHashSet<>();
  private int free;

  AsyncSemaphore(int places) {
    free = places;
  }

  <T> Uni<T> through(Supplier<Uni<T>> work) {
    return Uni.createFrom()
        .deferred(
            () -> {
              Ticket ticket = enter();
              return Uni.createFrom()
                  .completionStage(ticket.called())
                  .chain(called -> work.get())
                  .onTermination()
                  .invoke(() -> leave(ticket));
            });
  }

  private synchronized Ticket enter() {
    var ticket = new Ticket(new CompletableFuture<>(), Vertx.currentContext());
    if (free > 0) {
      free--;
      ticket.called().complete(true);
    } else {
      waiting.add(ticket);
    }
    return ticket;
  }

  private void leave(Ticket ticket) {
    Ticket next;
    synchronized (this) {
      if (waiting.remove(ticket)) {
        return;
      }
      Iterator<Ticket> line = waiting.iterator();
      if (!line.hasNext()) {
        free++;
        return;
      }
      next = line.next();
      line.remove();
    }
    next.call();
  }
}
