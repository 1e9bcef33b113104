package turboprop.admin.launch.settings;

import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.MatchingAttributes.TargetCase;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.launch.placement.Candidates;
import turboprop.admin.launch.placement.Topology;
import turboprop.state.v1.Demand;
import turboprop.state.v1.Launch;

/** Chooses an execution's cluster label and pool, so that at least one cluster has both. */
record Routing(Topology topology) {
  private static final String LABEL_SETTING = "cluster label";

  /** Returns a demand with the project, domain, label and pool set. */
  Demand choose(SettingSources sources, Explanation explanation) {
    Optional<Choice<String>> askedLabel = label(sources);
    Optional<Choice<String>> askedPool = pool(sources);
    Optional<Choice<String>> label = askedLabel.flatMap(this::effectiveLabel);
    Optional<Choice<String>> pool = askedPool.flatMap(this::effectivePool);
    Demand.Builder demand =
        demand(sources.id().getProject(), sources.id().getDomain(), label, pool);

    if (label.isPresent() && pool.isPresent() && leadsNowhere(demand.build())) {
      int labelRank = rank(label.get());
      int poolRank = rank(pool.get());
      if (poolRank > labelRank) {
        demand.clearLabel();
        label = label.map(choice -> gaveWay(choice, "pool"));
      } else if (labelRank > poolRank || !label.get().source().equals(Choice.REQUEST)) {
        demand.clearPool();
        pool = pool.map(choice -> gaveWay(choice, "label"));
      }
    }
    if (leadsNowhere(demand.build())) {
      throw nowhere(
          demand.build(),
          label.filter(choice -> !demand.getLabel().isEmpty()),
          pool.filter(choice -> !demand.getPool().isEmpty()));
    }
    explanation.noteText(
        LABEL_SETTING, label.or(() -> askedLabel.map(choice -> withoutEffect(choice, "label"))));
    explanation.noteText(
        "cluster pool", pool.or(() -> askedPool.map(choice -> withoutEffect(choice, "pool"))));
    return demand.build();
  }

  /** Refuses a label or pool that is unknown, or that leads nowhere in the attribute's domain. */
  void check(String project, String domain, MatchingAttributes attributes) {
    Optional<Choice<String>> label =
        Optional.of(attributes)
            .filter(MatchingAttributes::hasExecutionClusterLabel)
            .map(set -> new Choice<>(set.getExecutionClusterLabel().getValue(), Choice.ATTRIBUTE))
            .flatMap(this::effectiveLabel);
    Optional<Choice<String>> pool =
        Optional.of(attributes)
            .filter(MatchingAttributes::hasClusterAssignment)
            .map(
                set ->
                    new Choice<>(set.getClusterAssignment().getClusterPoolName(), Choice.ATTRIBUTE))
            .flatMap(this::effectivePool);
    Demand demand = demand(project, domain, label, pool).build();
    if ((label.isPresent() || pool.isPresent()) && !domain.isEmpty() && leadsNowhere(demand)) {
      throw nowhere(demand, label, pool);
    }
  }

  private static Demand.Builder demand(
      String project,
      String domain,
      Optional<Choice<String>> label,
      Optional<Choice<String>> pool) {
    return Demand.newBuilder()
        .setProject(project)
        .setDomain(domain)
        .setLabel(label.map(Choice::value).orElse(""))
        .setPool(pool.map(Choice::value).orElse(""));
  }

  private Optional<Choice<String>> label(SettingSources sources) {
    return Choice.firstText(
        Choice.inOrder(
            List.of(sources.fromRequest().map(spec -> spec.getExecutionClusterLabel().getValue())),
            Choice.each(sources.fromParent(), Routing::labelHandedDown),
            Choice.each(
                sources.whereItRuns(TargetCase.EXECUTION_CLUSTER_LABEL),
                attribute -> attribute.getExecutionClusterLabel().getValue()),
            List.of(new Choice<>(topology.defaultLabel(), Choice.CONFIGURATION))));
  }

  private Optional<Choice<String>> pool(SettingSources sources) {
    String domain = sources.id().getDomain();
    return Choice.firstText(
        Choice.inOrder(
            List.of(
                sources
                    .fromRequest()
                    .map(spec -> spec.getClusterAssignment().getClusterPoolName())),
            Choice.each(sources.fromParent(), parent -> parent.getDemand().getPool()),
            List.of(
                sources.fromPlan().map(plan -> plan.getClusterAssignment().getClusterPoolName())),
            Choice.each(
                sources.whereItRuns(TargetCase.CLUSTER_ASSIGNMENT),
                attribute -> attribute.getClusterAssignment().getClusterPoolName()),
            List.of(
                new Choice<>(topology.poolOfDomain(domain), "the default of domain " + domain))));
  }

  /** A child does not inherit the server's default label, which would override its attributes. */
  private static String labelHandedDown(Launch parent) {
    boolean fellBack =
        parent.getSettingsList().stream()
            .anyMatch(
                setting ->
                    setting.getName().equals(LABEL_SETTING)
                        && setting.getSource().equals(Choice.CONFIGURATION));
    return fellBack ? "" : parent.getDemand().getLabel();
  }

  /** The request ranks above the parent, and the parent above anything stored. */
  private static int rank(Choice<String> choice) {
    return switch (choice.source()) {
      case Choice.REQUEST -> 2;
      case Choice.PARENT -> 1;
      default -> 0;
    };
  }

  private static Choice<String> gaveWay(Choice<String> choice, String winner) {
    return new Choice<>(
        choice.value(), choice.source() + ", but ignored: it leaves no cluster of the " + winner);
  }

  /** Empty if no labels are configured, so that code written for many clusters also runs on one. */
  private Optional<Choice<String>> effectiveLabel(Choice<String> label) {
    return topology.hasLabels()
        ? Optional.of(known(label, topology::knownLabel))
        : Optional.empty();
  }

  /** As {@link #effectiveLabel}. */
  private Optional<Choice<String>> effectivePool(Choice<String> pool) {
    return topology.hasPools() ? Optional.of(known(pool, topology::knownPool)) : Optional.empty();
  }

  private static Choice<String> withoutEffect(Choice<String> choice, String kind) {
    return new Choice<>(
        choice.value(),
        "%s, but it had no effect: no cluster %s is configured".formatted(choice.source(), kind));
  }

  private boolean leadsNowhere(Demand demand) {
    return Candidates.configured(demand, topology).isEmpty();
  }

  private InvalidRequest nowhere(
      Demand demand, Optional<Choice<String>> label, Optional<Choice<String>> pool) {
    String asked =
        Stream.concat(
                label.stream()
                    .map(choice -> "label '%s' from %s".formatted(choice.value(), choice.source())),
                pool.stream()
                    .map(choice -> "pool '%s' from %s".formatted(choice.value(), choice.source())))
            .collect(Collectors.joining(" and "));
    return new InvalidRequest(
        "No cluster can run an execution of %s/%s with %s: %s"
            .formatted(
                demand.getProject(),
                demand.getDomain(),
                asked.isEmpty() ? "no label or pool" : asked,
                Candidates.configured(demand, topology).exclusions()));
  }

  private static Choice<String> known(Choice<String> choice, UnaryOperator<String> lookUp) {
    try {
      return choice.map(lookUp);
    } catch (IllegalArgumentException e) {
      throw new InvalidRequest(
          "Cannot place executions as %s says: %s".formatted(choice.source(), e.getMessage()));
    }
  }
}
