package turboprop.gateway.runners.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.RunnerLoop;

/**
 * The pods that a resource quota has no room for. Pods of one namespace and one size form a line,
 * so a pod that needs a GPU holds up none that does not. Only the head of a line, the one with the
 * earliest deadline, tries again: when a quota changes, or else with a growing delay. One thread
 * uses this class.
 */
final class QuotaQueues {
  /** Pods that are alike in all that a quota counts. */
  record Demand(String namespace, String priorityClass, List<ResourceRequirements> containers) {
    static Demand of(Pod pod) {
      PodSpec spec = pod.getSpec();
      return new Demand(
          pod.getMetadata().getNamespace(),
          requireNonNullElse(spec.getPriorityClassName(), ""),
          Stream.concat(spec.getInitContainers().stream(), spec.getContainers().stream())
              .map(Container::getResources)
              .toList());
    }
  }

  /** A pod's place in a queue. After each try, call {@code refusedAgain} or {@code leave}. */
  final class Place {
    private final Line line;
    private final Instant deadline;
    private final long number = ++joined;
    private final Runnable turn;

    private Place(Line line, Instant deadline, Runnable turn) {
      this.line = line;
      this.deadline = deadline;
      this.turn = turn;
    }

    void refusedAgain() {
      line.trying = null;
      if (line.changedMeanwhile) {
        line.serve();
      } else {
        line.rest();
      }
    }

    /** If it was this one's turn, there may be room for the next as well. */
    void leave() {
      if (!line.waiting.remove(this)) {
        return;
      }
      if (line.waiting.isEmpty()) {
        line.timer.cancel();
        lines.remove(line.demand);
      } else if (equals(line.trying)) {
        line.trying = null;
        line.rests = 0;
        line.serve();
      }
    }
  }

  private final class Line {
    final Demand demand;
    final TreeSet<Place> waiting =
        new TreeSet<>(
            Comparator.<Place, Instant>comparing(place -> place.deadline)
                .thenComparingLong(place -> place.number));
    @Nullable Place trying;
    boolean changedMeanwhile;
    int rests;
    Cancellable timer = RunnerLoop.NOTHING;

    Line(Demand demand) {
      this.demand = demand;
    }

    void serve() {
      timer.cancel();
      changedMeanwhile = trying != null;
      if (trying == null && !waiting.isEmpty()) {
        trying = waiting.first();
        trying.turn.run();
      }
    }

    void rest() {
      timer = delays.after(PodTimers.backoff(rests++), this::serve);
    }
  }

  private final PodTimers delays;
  private final Map<Demand, Line> lines = new HashMap<>();
  private long joined;

  QuotaQueues(PodTimers delays) {
    this.delays = delays;
  }

  /** Whether a new pod would take room that others are waiting for. */
  boolean hasLine(Demand demand) {
    return lines.containsKey(demand);
  }

  /** The first turn never comes before this returns. */
  Place join(Demand demand, Instant deadline, Runnable turn) {
    Line line = lines.computeIfAbsent(demand, Line::new);
    if (line.waiting.isEmpty()) {
      line.rest();
    }
    var place = new Place(line, deadline, turn);
    line.waiting.add(place);
    return place;
  }

  /** How many pods wait, for each namespace in which any does. */
  Map<String, Integer> waiting() {
    Map<String, Integer> counts = new HashMap<>();
    lines.forEach(
        (demand, line) -> counts.merge(demand.namespace(), line.waiting.size(), Integer::sum));
    return counts;
  }

  void quotaChanged(String namespace) {
    lines.values().stream()
        .filter(line -> line.demand.namespace().equals(namespace))
        .toList()
        .forEach(Line::serve);
  }
}
