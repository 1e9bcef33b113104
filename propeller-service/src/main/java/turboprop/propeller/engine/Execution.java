package turboprop.propeller.engine;

import flyteidl.core.TaskTemplate;
import flyteidl.core.WorkflowExecution;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import turboprop.runtime.machine.EntityActivity;
import turboprop.state.v1.ExecutionProgress;
import turboprop.v1.AttemptId;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionRef;

/** One execution in memory. Only the thread that owns its partition may touch it. */
public final class Execution {
  static final int FORMAT = 1;
  static final String PROGRESS_ROW = "progress";
  static final String ACCEPTED_ROW = "accepted";

  final ExecutionProgress.Builder progress = ExecutionProgress.newBuilder().setFormat(FORMAT);
  final Agenda agenda = new Agenda();
  final Slots slots = new Slots();
  final Signals signals = new Signals();
  final EndedRuns ended = new EndedRuns();

  /** The runs that have a row and have not ended, by row. */
  final Map<String, Run> runs = new HashMap<>();

  /** The runs whose records have changed since their rows were written. */
  final Set<Run> unsaved = new LinkedHashSet<>();

  /** The open runs whose records say that they keep eager children. */
  final Set<Run> eagerKeepers = new HashSet<>();

  /** Every node execution id given out so far. */
  final Set<String> nodeIds = new HashSet<>();

  /** The task templates that were too large to travel inline, and have been stored. */
  final IdentityHashMap<TaskTemplate, BlobRef> storedTemplates = new IdentityHashMap<>();

  ExecutionAccepted accepted = ExecutionAccepted.getDefaultInstance();
  Recovery recovery = Recovery.NONE;

  /** Whether a timer will continue the agenda. */
  boolean continuing;

  /** The last missed transition that a {@link Restatement} on the agenda makes up for. */
  long restatingThrough;

  private final Map<Run, Errand<?>> errands = new HashMap<>();

  Execution() {}

  boolean isAccepted() {
    return accepted.hasInfo();
  }

  boolean hasEnded() {
    WorkflowExecution.Phase phase = progress.getPhase();
    return phase == WorkflowExecution.Phase.SUCCEEDED
        || phase == WorkflowExecution.Phase.FAILED
        || phase == WorkflowExecution.Phase.ABORTED;
  }

  ExecutionRef ref() {
    return accepted.getInfo().getRef();
  }

  /** News of an execution that is never accepted must not be kept for ever either. */
  EntityActivity activity() {
    if (hasEnded() || !isAccepted()) {
      return EntityActivity.ENDED;
    }
    return progress.getBusy() ? EntityActivity.BUSY : EntityActivity.WAITING;
  }

  boolean hasWorkInHand() {
    return !errands.isEmpty() || !agenda.isEmpty();
  }

  String name() {
    return ref().getId().getName();
  }

  /** Takes in an open run that was read from its row. */
  void restore(Run run) {
    runs.put(run.row(), run);
    if (run.record.getKeepsEagerChildren()) {
      eagerKeepers.add(run);
    }
    slots.recount(run, agenda);
    agenda.add(run);
  }

  Optional<Run> root() {
    return Optional.ofNullable(runs.get(Run.ROOT_ROW));
  }

  /** The run, if this is its current attempt. Anything else is late news. */
  Optional<Run> at(AttemptId id) {
    return Optional.ofNullable(runs.get(Run.rowOf(id)))
        .filter(run -> run.record.getAttemptNumber() == id.getAttempt());
  }

  void send(Run run, Errand<?> errand) {
    errands.put(run, errand);
  }

  boolean awaitsErrand(Run run) {
    return errands.containsKey(run);
  }

  /** Whether the run was waiting for this errand. It no longer is. */
  boolean takeBack(Run run, Errand<?> errand) {
    return errands.remove(run, errand);
  }

  void abandonErrand(Run run) {
    Optional.ofNullable(errands.remove(run)).ifPresent(Errand::abandon);
  }

  /** Lets go of everything that a tombstone does not need. */
  void forget() {
    accepted = ExecutionAccepted.getDefaultInstance();
    recovery = Recovery.NONE;
    agenda.clear();
    slots.clear();
    nodeIds.clear();
    storedTemplates.clear();
    signals.clear();
    ended.clear();
  }
}
