package turboprop.admin.history.cache;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import turboprop.admin.base.rows.Phases;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheLookupRequested;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;

/** All that one batch of transitions asks of the cache. */
public final class CacheRequests {
  record Lookup(long executionId, ExecutionRef execution, CacheLookupRequested request) {}

  record Write(long executionId, ExecutionRef execution, CacheWriteRequested request) {
    CacheAnswered.Hit entry() {
      return CacheAnswered.Hit.newBuilder()
          .setOutputs(request.getOutputs())
          .setCatalogKey(request.getCatalogKey())
          .build();
    }
  }

  private final List<Lookup> lookups = new ArrayList<>();
  private final List<Write> writes = new ArrayList<>();
  private final Set<Long> claiming = new HashSet<>();
  private final Set<LeaseClaimant> finished = new HashSet<>();
  private final Set<Long> ended = new HashSet<>();

  /** The keys under which an entry is a hit, the best first. */
  public static Stream<String> keysOf(CacheLookupRequested lookup) {
    return Stream.concat(
            Stream.of(lookup.getKey(), lookup.getFormerKey()),
            lookup.getReadOnlyKeysList().stream())
        .filter(key -> !key.isEmpty());
  }

  /** Call it if the execution may hold or await a lease. Other executions' ends cost no query. */
  public void mayHaveClaims(long executionId) {
    claiming.add(executionId);
  }

  public void add(long executionId, Transition transition) {
    if (transition.hasCacheLookupRequested()) {
      CacheLookupRequested request = transition.getCacheLookupRequested();
      lookups.add(new Lookup(executionId, transition.getExecution().getRef(), request));
      if (request.getSerialize()) {
        mayHaveClaims(executionId);
      }
    } else if (transition.hasCacheWriteRequested()) {
      writes.add(
          new Write(
              executionId,
              transition.getExecution().getRef(),
              transition.getCacheWriteRequested()));
    } else if (claiming.contains(executionId)) {
      noteEnd(executionId, transition);
    }
  }

  private void noteEnd(long executionId, Transition transition) {
    if (Phases.isOutcome(transition)) {
      ended.add(executionId);
    } else if (Phases.isFinal(transition.getNodeChanged().getPhase())) {
      finished.add(LeaseClaimant.node(executionId, transition.getNodeChanged().getNodeId()));
    } else if (transition.getElementChanged().getSettled()) {
      finished.add(LeaseClaimant.of(executionId, transition.getElementChanged().getId()));
    } else if (transition.hasStatusChecked()) {
      transition
          .getStatusChecked()
          .getReleasedList()
          .forEach(claimant -> finished.add(LeaseClaimant.of(executionId, claimant)));
    }
  }

  boolean isEmpty() {
    return lookups.isEmpty() && writes.isEmpty() && !releasesAny();
  }

  boolean releasesAny() {
    return !finished.isEmpty() || !ended.isEmpty();
  }

  /** The end of a node also releases its elements, and the end of an execution everything in it. */
  boolean releases(LeaseClaimant claimant) {
    return ended.contains(claimant.execution())
        || finished.contains(claimant)
        || finished.contains(claimant.node());
  }

  SortedSet<String> keysToLease() {
    SortedSet<String> keys = new TreeSet<>();
    lookups.stream()
        .map(Lookup::request)
        .filter(CacheLookupRequested::getSerialize)
        .forEach(request -> keys.add(request.getKey()));
    return keys;
  }

  Set<String> keysToRead() {
    Set<String> keys = new HashSet<>();
    lookups.forEach(lookup -> keysOf(lookup.request()).forEach(keys::add));
    writes.stream()
        .map(Write::request)
        .filter(CacheWriteRequested::getAsksAgain)
        .forEach(write -> keys.add(write.getKey()));
    return keys;
  }

  List<Lookup> lookups() {
    return lookups;
  }

  List<Write> writes() {
    return writes;
  }

  Set<LeaseClaimant> finished() {
    return finished;
  }

  Set<Long> ended() {
    return ended;
  }
}
