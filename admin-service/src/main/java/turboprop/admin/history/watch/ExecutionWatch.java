package turboprop.admin.history.watch;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.rows.Phases;
import turboprop.v1.Transition;

/**
 * One client's position in an execution's transitions. A watch that has caught up gets new ones
 * from memory. A watch that is behind reads them from the database when its client asks for more,
 * so nothing is queued for a slow client. Safe for any thread.
 */
final class ExecutionWatch {

  /**
   * @param next the number after the last that this page covers
   * @param more whether transitions after the page are stored already
   * @param ended whether the execution has ended
   */
  record TransitionPage(
      String uid, List<Transition> transitions, long next, boolean more, boolean ended) {}

  /** Reads the stored transitions from a number on. */
  private final LongFunction<Uni<TransitionPage>> source;

  private final boolean executionOnly;
  private String uid = "";
  private long next;
  private boolean behind = true;
  private boolean finished;
  private @Nullable CompletableFuture<List<Transition>> waiting;

  ExecutionWatch(
      LongFunction<Uni<TransitionPage>> source, long fromSequence, boolean executionOnly) {
    this.source = source;
    this.next = fromSequence;
    this.executionOnly = executionOnly;
  }

  synchronized boolean isFinished() {
    return finished;
  }

  /**
   * The next transitions. If there are none and the watch is not finished, call again. One call at
   * a time.
   */
  synchronized Uni<List<Transition>> more() {
    if (behind) {
      behind = false;
      return source.apply(next).map(this::take);
    }
    waiting = new CompletableFuture<>();
    return Uni.createFrom().completionStage(waiting);
  }

  private synchronized List<Transition> take(TransitionPage page) {
    uid = page.uid();
    next = Math.max(next, page.next());
    behind |= page.more();
    finished = page.ended() && !page.more();
    return page.transitions();
  }

  /** Offers transitions of one execution that this replica has just committed, in order. */
  void offer(List<Transition> committed) {
    CompletableFuture<List<Transition>> waiter;
    List<Transition> news = List.of();
    synchronized (this) {
      Transition first = committed.get(0);
      if (waiting != null
          && first.getSequence() <= next
          && first.getExecution().getRef().getUid().equals(uid)) {
        Transition last = committed.get(committed.size() - 1);
        news = committed.stream().filter(this::wants).toList();
        next = Math.max(next, last.getSequence() + 1);
        finished = Phases.isOutcome(last);
        if (news.isEmpty() && !finished) {
          return;
        }
      } else {
        behind = true;
      }
      waiter = takeWaiter();
    }
    if (waiter != null) {
      waiter.complete(news);
    }
  }

  /** There may be news in the database. */
  void wake() {
    CompletableFuture<List<Transition>> waiter;
    synchronized (this) {
      behind = true;
      waiter = takeWaiter();
    }
    if (waiter != null) {
      waiter.complete(List.of());
    }
  }

  private @Nullable CompletableFuture<List<Transition>> takeWaiter() {
    CompletableFuture<List<Transition>> waiter = waiting;
    waiting = null;
    return waiter;
  }

  private boolean wants(Transition transition) {
    return transition.getSequence() >= next && (!executionOnly || transition.hasExecutionChanged());
  }
}
