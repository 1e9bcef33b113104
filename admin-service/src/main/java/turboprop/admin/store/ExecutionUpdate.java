package turboprop.admin.store;

import com.google.protobuf.Timestamp;
import flyteidl.core.WorkflowExecution;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.rows.Phases;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.SequenceRange;
import turboprop.v1.Transition;

/**
 * Folds one execution's share of a batch into one change per row, however many transitions touch
 * the row. It needs nothing stored but the execution's phase and its numbers.
 */
public final class ExecutionUpdate {
  private final long id;
  private final List<Transition> recorded = new ArrayList<>();
  private final Map<String, NodeChange> nodes = new LinkedHashMap<>();
  private final Map<AttemptId, AttemptChange> attempts = new LinkedHashMap<>();
  private final Map<AttemptId, ElementChange> elements = new LinkedHashMap<>();
  private final List<SequenceRange> gaps = new ArrayList<>();
  private final SequenceRange missedBefore;
  private SequenceRange missed;
  private long lastSequence;
  private WorkflowExecution.Phase phase;
  private @Nullable Timestamp startedAt;
  private @Nullable Transition lastOwn;

  public enum Verdict {
    RECORDED,
    REPEAT,
    /** It came from an abandoned cluster, after admin had ended the execution. */
    LATE
  }

  public ExecutionUpdate(
      long id, long lastSequence, SequenceRange missed, WorkflowExecution.Phase phase) {
    this.missedBefore = missed;
    this.missed = missed;
    this.id = id;
    this.lastSequence = lastSequence;
    this.phase = phase;
  }

  public Verdict apply(Transition transition) {
    if (Phases.isFinal(phase)) {
      // Admin ended the execution under a number that the cluster, unaware, has also used.
      boolean isNew = transition.getSequence() >= lastSequence && !Phases.isOutcome(transition);
      return isNew ? Verdict.LATE : Verdict.REPEAT;
    }
    if (transition.getSequence() <= lastSequence) {
      return Verdict.REPEAT;
    }
    if (transition.getSequence() > lastSequence + 1) {
      miss(lastSequence + 1, transition.getSequence() - 1);
    }
    lastSequence = transition.getSequence();
    recorded.add(transition);
    switch (transition.getKindCase()) {
      case EXECUTION_CHANGED -> move(transition);
      case NODE_CHANGED -> {
        NodeChange change = NodeChange.of(id, transition);
        nodes.merge(change.node().getNodeId(), change, NodeChange::then);
      }
      case ATTEMPT_CHANGED -> {
        AttemptChange change = AttemptChange.of(id, transition);
        if (!change.attempt().getAfterGraph()) {
          attempts.merge(change.attempt().getId(), change, AttemptChange::then);
        }
      }
      case ELEMENT_CHANGED -> {
        AttemptId element = transition.getElementChanged().getId();
        elements.put(
            element.toBuilder().clearAttempt().build(),
            new ElementChange(
                id, lastSequence, transition.getElementChanged(), transition.getRestated()));
      }
      case STATUS_CHECKED -> {
        if (transition.getStatusChecked().getRestatedThrough() >= missed.getLast()) {
          missed = missed.toBuilder().clearFirst().build();
        }
      }
      default -> {}
    }
    return Verdict.RECORDED;
  }

  private void miss(long first, long last) {
    SequenceRange gap = SequenceRange.newBuilder().setFirst(first).setLast(last).build();
    gaps.add(gap);
    missed = missed.getFirst() == 0 ? gap : missed.toBuilder().setLast(last).build();
  }

  private void move(Transition transition) {
    WorkflowExecution.Phase next = transition.getExecutionChanged().getPhase();
    if (next == WorkflowExecution.Phase.RUNNING && startedAt == null) {
      startedAt = transition.getOccurredAt();
    }
    if (phase != WorkflowExecution.Phase.ABORTING || Phases.isFinal(next)) {
      phase = next;
      lastOwn = transition;
    }
  }

  public long id() {
    return id;
  }

  long lastSequence() {
    return lastSequence;
  }

  /** The gaps that this batch has shown. */
  public List<SequenceRange> gaps() {
    return gaps;
  }

  /** The lost transitions, for the columns {@code missed_from} and {@code missed_through}. */
  SequenceRange missed() {
    return missed;
  }

  boolean missedChanged() {
    return !missed.equals(missedBefore);
  }

  WorkflowExecution.Phase phase() {
    return phase;
  }

  @Nullable Timestamp startedAt() {
    return startedAt;
  }

  /** When the phase last changed in this batch, if it did. */
  @Nullable Timestamp movedAt() {
    return lastOwn == null ? null : lastOwn.getOccurredAt();
  }

  /** The last change of phase in this batch, or an empty one. */
  ExecutionChanged lastMove() {
    return lastOwn == null ? ExecutionChanged.getDefaultInstance() : lastOwn.getExecutionChanged();
  }

  boolean endedNow() {
    return lastOwn != null && Phases.isFinal(phase);
  }

  public List<Transition> recorded() {
    return recorded;
  }

  Collection<NodeChange> nodes() {
    return nodes.values();
  }

  Collection<AttemptChange> attempts() {
    return attempts.values();
  }

  Collection<ElementChange> elements() {
    return elements.values();
  }
}
