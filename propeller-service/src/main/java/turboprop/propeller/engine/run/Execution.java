package turboprop.propeller.engine.run;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import flyteidl.core.TaskTemplate;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.runtime.machine.EntityActivity;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunWork;
import turboprop.v1.AttemptId;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionRef;
import turboprop.workflow.Protos;
import turboprop.workflow.ids.Ids;

/** One execution in memory. Only the thread that owns its partition may touch it. */
public final class Execution {
  public static final int FORMAT = 1;
  public static final String PROGRESS_ROW = "progress";
  public static final String ACCEPTED_ROW = "accepted";

  /** Higher than any sequence number in ordinary use, so a record with it is never a repeat. */
  public static final long AFTER_ALL_NUMBERS = 1L << 40;

  public final ExecutionProgress.Builder progress =
      ExecutionProgress.newBuilder().setFormat(FORMAT);
  public final EngineRules rules;
  public WorkQueue queue = new WorkQueue();
  public NodeSlots slots = new NodeSlots();
  public GateSignals signals = new GateSignals();
  public EndedRuns ended = new EndedRuns();

  /** The runs that have a row and have not ended, by row. */
  public final Map<String, NodeRun> runs = new HashMap<>();

  /** The runs whose states have changed since their rows were written. */
  public final Set<NodeRun> unsaved = new LinkedHashSet<>();

  /** The open runs that may still use the executions that eager tasks have launched. */
  final Set<NodeRun> eagerKeepers = new HashSet<>();

  /** Every node execution id given out so far. */
  public final Set<String> nodeIds = new HashSet<>();

  /** The task templates that were too large to travel inline, and have been stored. */
  public final IdentityHashMap<TaskTemplate, BlobRef> storedTemplates = new IdentityHashMap<>();

  public ExecutionAccepted accepted = ExecutionAccepted.getDefaultInstance();
  public Recovery recovery = Recovery.NONE;

  /** Whether a timer is set to continue the queue's remaining work. */
  boolean continuing;

  /** The last missed transition that the restatement in the queue will replace. */
  public long restatingThrough;

  /** The one job that each run is waiting for, if any. */
  final Map<NodeRun, BlobJob<?>> jobs = new HashMap<>();

  private final Function<RunWork, NodeHandler> handlers;

  public Execution(EngineRules rules, Function<RunWork, NodeHandler> handlers) {
    this.rules = rules;
    this.handlers = handlers;
  }

  public static <T> T parseRow(Parser<T> parser, ByteString row) {
    try {
      return Protos.parse(parser, row);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("Cannot decode a stored row: " + e.getMessage(), e);
    }
  }

  /** Creates a run without a parent. The caller adds it to the execution. */
  public NodeRun newRoot(RunState.Builder state) {
    return new NodeRun(handlers, null, PlanStep.NONE, state);
  }

  /** Creates an inner run, matched with its node in the execution that is being recovered. */
  public NodeRun newRun(NodeRun parent, PlanStep step, RunState.Builder state) {
    NodeRun run = new NodeRun(handlers, parent, step, state);
    run.prior = recovery.priorOf(parent, state);
    return run;
  }

  public boolean isAccepted() {
    return accepted.hasInfo();
  }

  public boolean hasEnded() {
    WorkflowExecution.Phase phase = progress.getPhase();
    return phase == WorkflowExecution.Phase.SUCCEEDED
        || phase == WorkflowExecution.Phase.FAILED
        || phase == WorkflowExecution.Phase.ABORTED;
  }

  public ExecutionRef ref() {
    return accepted.getInfo().getRef();
  }

  /** An execution that was never accepted counts as ended, so that its rows expire too. */
  public EntityActivity activity() {
    if (hasEnded() || !isAccepted()) {
      return EntityActivity.ENDED;
    }
    return progress.getBusy() ? EntityActivity.BUSY : EntityActivity.WAITING;
  }

  /**
   * Gives a node in the parent's current attempt Flyte's id for it, or a longer hash if that id is
   * taken. Top-level ids are reserved first.
   */
  String claimNodeId(NodeRun parent, String specId) {
    if (parent.isRoot()) {
      return specId;
    }
    int attempt = parent.state.getAttemptNumber();
    String id = Ids.nested(parent.lineage(), attempt, specId);
    for (int salt = 0; !nodeIds.add(id); salt++) {
      id = Ids.hash64(parent.lineage() + "-" + attempt + "-" + specId + "-" + salt);
    }
    return id;
  }

  public String attemptName(NodeRun run) {
    return Ids.attemptName(ref().getId().getName(), run.lineage(), run.state.getAttemptNumber());
  }

  public WorkflowExecutionIdentifier childId(NodeRun run) {
    String name =
        Ids.childExecution(ref().getId().getName(), run.lineage(), run.state.getAttemptNumber());
    return ref().getId().toBuilder().setName(name).build();
  }

  /** Adds an open run that was read from its row. */
  public void restore(NodeRun run) {
    runs.put(run.row(), run);
    if (run.state.getKeepsEagerChildren()) {
      eagerKeepers.add(run);
    }
    slots.recount(run, queue);
    queue.add(run);
  }

  public Optional<NodeRun> root() {
    return Optional.ofNullable(runs.get(NodeRun.ROOT_ROW));
  }

  /** The open run with this current attempt. Empty means that an event about it is late. */
  public Optional<NodeRun> at(AttemptId id) {
    return Optional.ofNullable(runs.get(NodeRun.rowOf(id)))
        .filter(run -> run.state.getAttemptNumber() == id.getAttempt());
  }

  public boolean awaitsJob(NodeRun run) {
    return jobs.containsKey(run);
  }

  void abandonJob(NodeRun run) {
    Optional.ofNullable(jobs.remove(run)).ifPresent(BlobJob::abandon);
  }

  /** Frees everything that an ended execution does not need. */
  void forget() {
    accepted = ExecutionAccepted.getDefaultInstance();
    recovery = Recovery.NONE;
    queue = new WorkQueue();
    slots = new NodeSlots();
    nodeIds.clear();
    storedTemplates.clear();
    signals = new GateSignals();
    ended = new EndedRuns();
  }
}
