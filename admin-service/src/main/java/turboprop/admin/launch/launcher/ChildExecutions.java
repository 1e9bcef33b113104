package turboprop.admin.launch.launcher;

import com.google.protobuf.Struct;
import com.google.protobuf.Timestamp;
import com.google.rpc.Code;
import com.google.rpc.Status;
import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.ExecutionSpec;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.pgclient.PgException;
import jakarta.enterprise.context.ApplicationScoped;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.api.ErrorStatuses;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.launch.admission.AdmissionQueue;
import turboprop.admin.launch.settings.SettingsResolver;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;
import turboprop.runtime.blob.Blobs;
import turboprop.state.v1.ReplyTo;
import turboprop.v1.AttemptId;
import turboprop.v1.BlobRef;
import turboprop.v1.BudgetOverrun;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.ChildLaunchRequested;
import turboprop.v1.Transition;

/**
 * Launches and aborts the children of launch plan nodes, and tells parents of their ends, in the
 * transaction that records the request. Every request gets an answer, and only an outage fails the
 * transaction.
 */
@ApplicationScoped
public class ChildExecutions {
  private final LaunchPath path;
  private final ExecutionTerminator terminator;
  private final AdmissionQueue admission;
  private final SettingsResolver resolver;
  private final RecoveryManifests manifests;
  private final Blobs blobs;
  private final LaunchMeters meters;

  ChildExecutions(
      LaunchPath path,
      ExecutionTerminator terminator,
      AdmissionQueue admission,
      SettingsResolver resolver,
      RecoveryManifests manifests,
      Blobs blobs,
      LaunchMeters meters) {
    this.path = path;
    this.terminator = terminator;
    this.admission = admission;
    this.resolver = resolver;
    this.manifests = manifests;
    this.blobs = blobs;
    this.meters = meters;
  }

  /** Tells the parent, if {@code replyTo} names one, of the end, and nudges the queue. */
  public void ended(Transaction transaction, @Nullable Buffer replyTo, Transition last) {
    if (replyTo != null) {
      transaction.announce(ChildAnswers.ended(Stored.parse(replyTo, ReplyTo.parser()), last));
    }
    transaction.afterCommit(admission::nudge);
  }

  /** Counts the overrun once, whichever queue it happened in. */
  public void overran(Transaction transaction, BudgetOverrun overrun) {
    transaction.afterCommit(
        (overrun.hasAttempt() ? meters.lateSlots : meters.lateAdmissions)::increment);
  }

  public Uni<Void> childLaunchRequested(
      Transaction transaction, long parentId, ChildLaunchRequested request) {
    return ExecutionTable.get(transaction.sql(), parentId)
        .chain(
            parent ->
                Uni.createFrom()
                    .deferred(() -> order(transaction, parent, request))
                    .chain(order -> path.launchIn(transaction, order))
                    .onFailure()
                    .recoverWithUni(
                        failure -> answerFailedLaunch(transaction, parent, request, failure)));
  }

  /** Aborts the children of an execution that ended in doubt: its cluster may have lost them. */
  public Uni<Void> abortForgottenChildren(Transaction transaction, long parentId, Transition last) {
    if (!last.getExecutionChanged().getInDoubt() || last.getImposed()) {
      return Uni.createFrom().voidItem();
    }
    return ExecutionTable.lockAwaitedChildren(transaction.sql(), parentId)
        .chain(children -> terminator.abortAll(transaction, children, "Its parent has ended"));
  }

  public Uni<Void> childAbortRequested(
      Transaction transaction, long parentId, ChildAbortRequested request) {
    return ExecutionTable.get(transaction.sql(), parentId)
        .chain(
            parent -> {
              ReplyTo replyTo = replyTo(parent, request.getRequester());
              return lockChild(transaction, parent, request.getName(), replyTo)
                  .chain(child -> abort(transaction, child, replyTo, request));
            });
  }

  private Uni<LaunchOrder> order(
      Transaction transaction, ExecutionRow parent, ChildLaunchRequested request) {
    if (parent.hasEnded()) {
      throw new FailedPrecondition(
          "Cannot launch a child of %s: it has ended".formatted(parent.launched().key()));
    }
    WorkflowExecutionIdentifier id = childId(parent, request.getName());
    Optional<ReplyTo> replyTo = Optional.of(replyTo(parent, request.getRequester()));
    boolean movesBlobs = request.hasRecoverFrom() || request.getInputs().hasBlob();
    return (movesBlobs ? transaction.allowLongPauses() : Uni.createFrom().voidItem())
        .chain(() -> recovery(transaction, request))
        .chain(
            recovery ->
                blobs
                    .open(request.getInputs())
                    .map(
                        inputs ->
                            new LaunchOrder(
                                id,
                                spec(parent, request, recovery),
                                parent.launched().access(),
                                Struct.getDefaultInstance(),
                                inputs,
                                Optional.empty(),
                                recovery,
                                Optional.of(parent),
                                /* byEagerTask= */ false,
                                replyTo)));
  }

  /** Empty also if the earlier child was never launched: then there is nothing to take over. */
  private Uni<Optional<BlobRef>> recovery(Transaction transaction, ChildLaunchRequested request) {
    if (!request.hasRecoverFrom()) {
      return Uni.createFrom().item(Optional.empty());
    }
    return ExecutionTable.find(transaction.sql(), ExecutionNames.complete(request.getRecoverFrom()))
        .map(found -> found.filter(earlier -> earlier.replyTo().isPresent()))
        .chain(
            earlier ->
                earlier.isEmpty()
                    ? Uni.createFrom().item(Optional.empty())
                    : manifests.of(earlier.get().launched().ref()).map(Optional::of));
  }

  private ExecutionSpec spec(
      ExecutionRow parent, ChildLaunchRequested request, Optional<BlobRef> recovery) {
    ExecutionSpec parentSpec = parent.spec();
    ExecutionMetadata.Builder metadata =
        ExecutionMetadata.newBuilder()
            .setMode(ExecutionMetadata.ExecutionMode.CHILD_WORKFLOW)
            .setPrincipal(parentSpec.getMetadata().getPrincipal())
            .setParentNodeExecution(
                NodeExecutionIdentifier.newBuilder()
                    .setExecutionId(parent.launched().ref().getId())
                    .setNodeId(request.getRequester().getNodeId()));
    if (recovery.isPresent()) {
      metadata
          .setMode(ExecutionMetadata.ExecutionMode.RECOVERED)
          .setReferenceExecution(request.getRecoverFrom());
    }
    return resolver
        .handedDown(parent.launched().settings())
        .setExecutionClusterLabel(parentSpec.getExecutionClusterLabel())
        .setClusterAssignment(parentSpec.getClusterAssignment())
        .setLaunchPlan(request.getLaunchPlan())
        .setMetadata(metadata)
        .build();
  }

  /** Tells the node that the launch was refused, unless it is a repeat and the child exists. */
  private static Uni<Void> answerFailedLaunch(
      Transaction transaction,
      ExecutionRow parent,
      ChildLaunchRequested request,
      Throwable failure) {
    Status status = ErrorStatuses.of("Launching a child execution", failure);
    if (failure instanceof PgException || status.getCode() == Code.UNAVAILABLE_VALUE) {
      return Uni.createFrom().failure(failure);
    }
    ReplyTo replyTo = replyTo(parent, request.getRequester());
    return lockChild(transaction, parent, request.getName(), replyTo)
        .chain(
            child -> {
              if (child.isEmpty()) {
                transaction.announce(ChildAnswers.noSuchChild(replyTo, status.getMessage()));
              }
              return child
                  .filter(ExecutionRow::hasEnded)
                  .map(ended -> repeatEnd(transaction, ended, replyTo))
                  .orElse(Uni.createFrom().voidItem());
            });
  }

  /** Empty also if the name is that of an execution which this node did not launch. */
  private static Uni<Optional<ExecutionRow>> lockChild(
      Transaction transaction, ExecutionRow parent, String name, ReplyTo replyTo) {
    return Uni.createFrom()
        .item(() -> childId(parent, name))
        .chain(id -> ExecutionTable.lock(transaction.sql(), id))
        .onFailure(InvalidRequest.class)
        .recoverWithItem(Optional.empty())
        .map(found -> found.filter(child -> child.replyTo().equals(Optional.of(replyTo))));
  }

  private static Uni<Void> repeatEnd(Transaction transaction, ExecutionRow child, ReplyTo replyTo) {
    return ExecutionTable.lastTransition(transaction.sql(), child.id())
        .invoke(last -> transaction.announce(ChildAnswers.ended(replyTo, last)))
        .replaceWithVoid();
  }

  private Uni<Void> abort(
      Transaction transaction,
      Optional<ExecutionRow> found,
      ReplyTo replyTo,
      ChildAbortRequested request) {
    if (found.isEmpty()) {
      transaction.announce(
          ChildAnswers.noSuchChild(replyTo, "The child execution was never launched"));
      return Uni.createFrom().voidItem();
    }
    ExecutionRow child = found.get();
    if (child.hasEnded()) {
      return repeatEnd(transaction, child, replyTo);
    }
    Optional<Timestamp> deadline =
        Optional.of(request.getDeadline()).filter(time -> request.hasDeadline());
    return terminator.abort(
        transaction,
        child,
        request.getCause(),
        child.spec().getMetadata().getPrincipal(),
        deadline);
  }

  private static WorkflowExecutionIdentifier childId(ExecutionRow parent, String name) {
    WorkflowExecutionIdentifier id = parent.launched().ref().getId();
    return ExecutionNames.fresh(id.getProject(), id.getDomain(), name);
  }

  private static ReplyTo replyTo(ExecutionRow parent, AttemptId requester) {
    return ReplyTo.newBuilder().setParent(parent.launched().ref()).setRequester(requester).build();
  }
}
