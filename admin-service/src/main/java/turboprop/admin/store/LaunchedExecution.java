package turboprop.admin.store;

import com.google.protobuf.Timestamp;
import flyteidl.core.WorkflowExecution;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Demand;
import turboprop.state.v1.Launch;
import turboprop.state.v1.Outgoing;
import turboprop.v1.AbortRequested;
import turboprop.v1.Access;
import turboprop.v1.BudgetOverrun;
import turboprop.v1.Data;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.ExecutionRef;
import turboprop.v1.ExplainExecutionResponse;
import turboprop.v1.RunSettings;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/**
 * An execution on its way to a cluster, and the events that take it there.
 *
 * <p>Until a cluster has it, admin numbers its transitions, which are called its prelude. They must
 * reach Kafka before the cluster continues the numbering. So each event for the cluster is preceded
 * by the part of the prelude that has not come back from Kafka yet.
 *
 * @param cluster empty until it is placed
 * @param recorded the number of the last transition that has come back from Kafka
 */
public record LaunchedExecution(Launch launch, Data inputs, String cluster, long recorded) {
  public static final int FORMAT_VERSION = 1;

  public ExecutionRef ref() {
    return info().getRef();
  }

  /** Its project, domain and name. */
  public String key() {
    return Records.key(launch.getAccepted().getInfo().getRef().getId());
  }

  public Demand demand() {
    return launch.getDemand();
  }

  public RunSettings settings() {
    return launch.getAccepted().getSettings();
  }

  /** Empty if it was launched without sign-in. */
  public Optional<Access> access() {
    return Optional.of(launch.getAccepted())
        .filter(ExecutionAccepted::hasAccess)
        .map(ExecutionAccepted::getAccess);
  }

  public Instant acceptedAt() {
    return Times.instant(settings().getAcceptedAt());
  }

  public Duration budget() {
    return Times.duration(settings().getQueueingBudget());
  }

  public Instant deadline() {
    return acceptedAt().plus(budget());
  }

  public boolean isPlaced() {
    return !cluster.isEmpty();
  }

  /** A budget of zero means that none was set, and is never overrun. */
  private boolean isOverdue(Instant now) {
    return !budget().isZero() && now.isAfter(deadline());
  }

  public LaunchedExecution queued(String reason) {
    if (launch.getPreludeCount() > 0) {
      return this;
    }
    return followedBy(changed(WorkflowExecution.Phase.QUEUED, reason), acceptedAt());
  }

  public LaunchedExecution placedOn(
      String chosen, List<ExplainExecutionResponse.Candidate> candidates, Instant now) {
    Launch explained = launch.toBuilder().addAllCandidates(candidates).build();
    LaunchedExecution placed = new LaunchedExecution(explained, inputs, chosen, recorded);
    if (!isOverdue(now)) {
      return placed;
    }
    BudgetOverrun.Builder overrun =
        BudgetOverrun.newBuilder()
            .setBudget(settings().getQueueingBudget())
            .setWaited(Times.proto(Duration.between(acceptedAt(), now)));
    return placed.queued("").followedBy(Transition.newBuilder().setBudgetOverrun(overrun), now);
  }

  /** Ends an execution that no cluster has heard of. */
  public LaunchedExecution withdrawn(String cause, Instant now) {
    return queued("").followedBy(changed(WorkflowExecution.Phase.ABORTED, cause), now);
  }

  public List<Outgoing> unconfirmedPrelude() {
    return launch.getPreludeList().stream()
        .filter(transition -> transition.getSequence() > recorded)
        .map(Records::of)
        .toList();
  }

  public List<Outgoing> acceptance(Instant now) {
    return afterPrelude(
        ExecutionEvent.newBuilder()
            .setAccepted(
                launch.getAccepted().toBuilder()
                    .setInfo(info())
                    .setInputs(inputs)
                    .setNextSequence(nextSequence())),
        now);
  }

  public List<Outgoing> abortRequest(String cause, Optional<Timestamp> deadline, Instant now) {
    AbortRequested.Builder abort =
        AbortRequested.newBuilder().setCause(cause).setInfo(info()).setNextSequence(nextSequence());
    deadline.ifPresent(abort::setDeadline);
    return afterPrelude(ExecutionEvent.newBuilder().setAbortRequested(abort), now);
  }

  private List<Outgoing> afterPrelude(ExecutionEvent.Builder event, Instant now) {
    List<Outgoing> records = new ArrayList<>(unconfirmedPrelude());
    records.add(
        Records.withinLimit(Records.of(event.setExecution(ref()).build(), Times.timestamp(now))));
    return records;
  }

  private LaunchedExecution followedBy(Transition.Builder transition, Instant at) {
    transition.setExecution(info()).setSequence(nextSequence()).setOccurredAt(Times.timestamp(at));
    return new LaunchedExecution(
        launch.toBuilder().addPrelude(transition).build(), inputs, cluster, recorded);
  }

  public ExecutionInfo info() {
    ExecutionInfo.Builder info = launch.getAccepted().getInfo().toBuilder();
    info.getRefBuilder().setCluster(cluster);
    return info.build();
  }

  /** The number after those that admin has given out. */
  public long nextSequence() {
    return launch.getPreludeCount() + 1L;
  }

  private static Transition.Builder changed(WorkflowExecution.Phase phase, String reason) {
    return Transition.newBuilder()
        .setExecutionChanged(ExecutionChanged.newBuilder().setPhase(phase).setReason(reason));
  }
}
