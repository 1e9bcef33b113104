package turboprop.propeller.engine;

import com.google.protobuf.Timestamp;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunAttempt;
import turboprop.state.v1.RunRecord;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunStop;
import turboprop.state.v1.RunWork;
import turboprop.v1.AttemptId;
import turboprop.v1.NodeChanged;

/**
 * The workflow, a node or a map element, from when it is ready until it has ended. Only its record
 * is stored: after changing that, call {@link Turn#save}. The rest follows from the records.
 */
final class Run implements Agenda.Item {
  static final String ROOT_ROW = "workflow";

  final Step step;
  final RunRecord.Builder record;

  /** The runs inside this one that have not ended, oldest first. */
  final Set<Run> open = new LinkedHashSet<>();

  /** How many graphs lie around it. */
  final int depth;

  /** Whether it is an element or lies in one. A map takes one slot for all that it runs. */
  final boolean inMap;

  /** Whether it needs a cache lease or lies in a run that has one. */
  final boolean underLease;

  private final @Nullable Run parent;

  /** How the runs inside the current attempt have fared. */
  @Nullable Ledger ledger;

  /** Its counterpart in the execution being recovered. */
  Optional<NodeChanged> prior;

  /** How many of its elements are in the launch window. */
  int launching;

  Slots.Usage usage = Slots.Usage.NONE;

  Run(@Nullable Run parent, Step step, RunRecord.Builder record, Optional<NodeChanged> prior) {
    this.parent = parent;
    this.step = step;
    this.record = record;
    this.prior = prior;
    depth = parent == null ? 0 : parent.depth + (parent.ledger instanceof Scope ? 1 : 0);
    inMap = record.hasElement() || (parent != null && parent.inMap);
    underLease = step.serializes() || (parent != null && parent.underLease);
  }

  static String rowOf(AttemptId id) {
    return id.hasElement()
        ? "element/" + id.getElement() + "/" + id.getNodeId()
        : "node/" + id.getNodeId();
  }

  /** Empty for the workflow's row. */
  static String nodeIdIn(String row) {
    return row.equals(ROOT_ROW) ? "" : row.replaceFirst("^(node|element/\\d+)/", "");
  }

  static boolean isInnerRow(String row) {
    return row.startsWith("node/") || row.startsWith("element/");
  }

  @Override
  public void advance(Turn turn) {
    Lifecycle.advance(this, turn);
  }

  String row() {
    return isRoot() ? ROOT_ROW : rowOf(attemptId());
  }

  AttemptId attemptId() {
    AttemptId.Builder id =
        AttemptId.newBuilder().setNodeId(record.getNodeId()).setAttempt(record.getAttemptNumber());
    return isElement() ? id.setElement(record.getElement()).build() : id.build();
  }

  /** What the names of its attempts and of the runs inside it are made from. */
  String lineage() {
    return isElement() ? record.getNodeId() + "-0-n" + record.getElement() : record.getNodeId();
  }

  RunAttempt.Builder attempt() {
    return record.getAttemptBuilder();
  }

  RunStage stage() {
    return record.getStage();
  }

  RunWork work() {
    return record.getWork();
  }

  boolean isRoot() {
    return parent == null;
  }

  boolean isElement() {
    return record.hasElement();
  }

  boolean isStopping() {
    return attempt().hasStop();
  }

  /** Some of the attempt's work ended at this time. */
  void noteDone(Timestamp time) {
    if (Turn.isAfter(time, attempt().getDoneAt())) {
      attempt().setDoneAt(time);
    }
  }

  Run parent() {
    return Objects.requireNonNull(parent, "The workflow has no parent");
  }

  Ledger ledger() {
    return Objects.requireNonNull(ledger, "The run has nothing inside it");
  }

  /** The graph whose nodes its bindings name. */
  Scope scope() {
    Run around = parent();
    while (!(around.ledger instanceof Scope)) {
      around = around.parent();
    }
    return (Scope) around.ledger();
  }

  /** Why a run around this one no longer wants it, if that is so. */
  Optional<RunStop> dismissal() {
    for (Run inner = this; !inner.isRoot(); inner = inner.parent()) {
      Run outer = inner.parent();
      if (outer.isStopping()) {
        RunStop stop = outer.attempt().getStop();
        return Optional.of(
            stop.toBuilder().setAbortCause(Stopping.cause(stop)).clearFinished().build());
      }
      if (outer.ledger instanceof Scope scope && scope.dismisses(inner.record.getPosition())) {
        String cause = "Node " + scope.firstFailed().orElseThrow().getNodeId() + " failed";
        return Optional.of(RunStop.newBuilder().setAbortCause(cause).build());
      }
    }
    return Optional.empty();
  }
}
