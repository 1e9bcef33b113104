package turboprop.admin.launch;

import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import org.jspecify.annotations.Nullable;
import turboprop.admin.outbox.Transaction;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.ChildLaunchRequested;
import turboprop.v1.Transition;

/** What follows from a transition, done in the transaction that stores it. */
public interface Lifecycle {
  void ended(Transaction transaction, @Nullable Buffer replyTo, Transition last);

  Uni<Void> childLaunchRequested(
      Transaction transaction, long parentId, ChildLaunchRequested request);

  Uni<Void> childAbortRequested(
      Transaction transaction, long parentId, ChildAbortRequested request);
}
