package turboprop.admin.launch.placement;

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.admin.store.LaunchedExecution;
import turboprop.state.v1.Demand;
import turboprop.v1.ExplainExecutionResponse;

/** Every cluster, with its weight for one demand or the reason why it is left out. */
public record Candidates(List<Candidate> all) {
  public Candidates {
    all = List.copyOf(all);
  }

  /** What the configuration allows, whatever state the clusters are in. */
  public static Candidates configured(Demand demand, Topology topology) {
    return new Candidates(topology.candidates(demand));
  }

  /** Where the demand can go now. A child stays with its parent wherever that is possible. */
  public static Candidates available(Demand demand, Availability availability) {
    String home = demand.getParentCluster();
    Candidates available =
        configured(demand, availability.topology())
            .without(
                cluster ->
                    cluster.equals(home)
                        ? availability.refusalOfChildren(cluster)
                        : availability.refusal(cluster));
    if (available.open().noneMatch(candidate -> candidate.cluster().equals(home))) {
      return available;
    }
    return available.without(
        cluster ->
            cluster.equals(home)
                ? Optional.empty()
                : Optional.of("does not have the parent execution"));
  }

  /** Also leaves out the clusters for which there is an objection. */
  public Candidates without(Function<String, Optional<String>> objection) {
    return new Candidates(
        all.stream()
            .map(
                candidate ->
                    candidate.isOpen()
                        ? objection
                            .apply(candidate.cluster())
                            .map(because -> Candidate.excluded(candidate.cluster(), because))
                            .orElse(candidate)
                        : candidate)
            .toList());
  }

  public Stream<Candidate> open() {
    return all.stream().filter(Candidate::isOpen);
  }

  public boolean isEmpty() {
    return open().findAny().isEmpty();
  }

  /**
   * Draws a cluster by weighted rendezvous hashing: the same key always gets the same cluster, and
   * a cluster that drops out moves no key but its own.
   */
  public Optional<String> pick(String key) {
    return open()
        .min(
            Comparator.comparingDouble(
                candidate -> -StrictMath.log(draw(key, candidate.cluster())) / candidate.weight()))
        .map(Candidate::cluster);
  }

  /** Places the execution on the cluster that {@link #pick} draws for it. There must be one. */
  public LaunchedExecution place(LaunchedExecution execution, Instant now) {
    return execution.placedOn(pick(execution.key()).orElseThrow(), explained(), now);
  }

  /** Such as "east is draining; west has no live gateway". */
  public String exclusions() {
    return all.stream()
        .filter(candidate -> !candidate.isOpen())
        .map(candidate -> candidate.cluster() + " " + candidate.excludedBecause())
        .collect(Collectors.joining("; "));
  }

  public List<ExplainExecutionResponse.Candidate> explained() {
    double total = open().mapToDouble(Candidate::weight).sum();
    return all.stream()
        .map(
            candidate ->
                ExplainExecutionResponse.Candidate.newBuilder()
                    .setCluster(candidate.cluster())
                    .setShare(candidate.isOpen() ? candidate.weight() / total : 0)
                    .setExcludedBecause(candidate.excludedBecause())
                    .build())
        .toList();
  }

  /** Uniform in (0, 1). FNV-1a alone spreads similar names badly, so SplitMix64's mixer follows. */
  private static double draw(String key, String cluster) {
    long hash = 0xcbf29ce484222325L;
    for (byte next : (key + "@" + cluster).getBytes(StandardCharsets.UTF_8)) {
      hash = (hash ^ (next & 0xff)) * 0x100000001b3L;
    }
    hash = (hash ^ (hash >>> 30)) * 0xbf58476d1ce4e5b9L;
    hash = (hash ^ (hash >>> 27)) * 0x94d049bb133111ebL;
    hash ^= hash >>> 31;
    return ((double) (hash >>> 12) + 0.5) * 0x1p-52;
  }
}
