package turboprop.admin.record;

import com.google.protobuf.Timestamp;
import flyteidl.core.WorkflowExecution;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import turboprop.admin.rows.Phases;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.Transition;

/**
 * Folds one execution's share of a batch into one change per row, however many transitions touch
 * the row. It needs nothing stored but the execution's phase and last number.
 */
final class ExecutionTrack {
  private final long id;
  private final List<Transition> recorded = new ArrayList<>();
  private final Map<String, NodeChange> nodes = new LinkedHashMap<>();
  private final Map<AttemptId, AttemptChange> attempts = new LinkedHashMap<>();
  private final Map<AttemptId, ElementChange> elements = new LinkedHashMap<>();
  private long lastSequence;
  private WorkflowExecution.Phase phase;
  private @Nullable Timestamp startedAt;
  private @Nullable Transition lastOwn;

  /** What became of a transition. */
  enum Verdict {
    RECORDED,
    REPEAT,
    /** From a cluster that admin gave up on, after admin had ended the execution. */
    LATE
  }

  ExecutionTrack(long id, long lastSequence, WorkflowExecution.Phase phase) {
    this.id = id;
    this.lastSequence = lastSequence;
    this.phase = phase;
  }

  Verdict apply(Transition transition) {
    if (Phases.isFinal(phase)) {
      // The cluster cannot know of an outcome that admin numbered, and uses that number again.
      boolean isNew = transition.getSequence() >= lastSequence && !Phases.isOutcome(transition);
      return isNew ? Verdict.LATE : Verdict.REPEAT;
    }
    if (transition.getSequence() <= lastSequence) {
      return Verdict.REPEAT;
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
            new ElementChange(id, lastSequence, transition.getElementChanged()));
      }
      default -> {}
    }
    return Verdict.RECORDED;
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

  long id() {
    return id;
  }

  long lastSequence() {
    return lastSequence;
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

  List<Transition> recorded() {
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
