package turboprop.admin.launch.admission;

import flyteidl.admin.ConcurrencyLimitBehavior;
import flyteidl.admin.ConcurrencyPolicy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.launch.placement.Candidates;
import turboprop.admin.launch.placement.Topology;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.state.v1.Demand;

/** The configured limits on running executions. A limit of 0 is no limit. */
public final class AdmissionLimits {
  private final Topology topology;
  private final int perCluster;
  private final int perProjectDomain;
  private final int perRecursion;
  private final int perEagerParent;
  private final Map<String, Integer> byCluster = new HashMap<>();
  private final Map<List<String>, Integer> byProjectDomain = new HashMap<>();
  private final Map<PlanName, PlanRule> byPlan = new HashMap<>();

  private AdmissionLimits(Section section, Topology topology) {
    this.topology = topology;
    perCluster = section.integer("perCluster", 0, 0, Integer.MAX_VALUE);
    perProjectDomain = section.integer("perProjectDomain", 0, 0, Integer.MAX_VALUE);
    perRecursion = section.integer("perRecursion", 1000, 0, Integer.MAX_VALUE);
    perEagerParent = section.integer("perEagerParent", 512, 0, Integer.MAX_VALUE);
    for (Section entry : section.sections("clusters")) {
      String cluster = entry.required("name", topology::knownCluster);
      putOnce(byCluster, cluster, limit(entry), entry);
    }
    for (Section entry : section.sections("projects")) {
      putOnce(
          byProjectDomain,
          List.of(entry.requiredString("project"), entry.string("domain", "")),
          limit(entry),
          entry);
    }
    for (Section entry : section.sections("launchPlans")) {
      PlanName plan =
          new PlanName(
              entry.requiredString("project"),
              entry.requiredString("domain"),
              entry.requiredString("name"));
      PlanRule.WhenFull whenFull =
          entry.value("whenFull", PlanRule.WhenFull::parse).orElse(PlanRule.WhenFull.WAIT);
      putOnce(byPlan, plan, new PlanRule(plan, limit(entry), whenFull), entry);
    }
  }

  public static AdmissionLimits read(Configuration configuration, Topology topology) {
    return new AdmissionLimits(configuration.section("turboprop.admission"), topology);
  }

  public int ofCluster(String cluster) {
    return byCluster.getOrDefault(cluster, perCluster);
  }

  /** The limit on the executions of one recursion, including those that have ended. */
  public int ofRecursion() {
    return perRecursion;
  }

  /** The limit on the running children of one execution's eager tasks. */
  public int ofEagerParent() {
    return perEagerParent;
  }

  int ofProject(String project, String domain) {
    return byProjectDomain.getOrDefault(
        List.of(project, domain),
        byProjectDomain.getOrDefault(List.of(project, ""), perProjectDomain));
  }

  /** The operator's rule for the plan, or else the plan's own policy. */
  public Optional<PlanRule> ofPlan(PlanName plan, ConcurrencyPolicy policy) {
    boolean skips =
        policy.getBehavior() == ConcurrencyLimitBehavior.CONCURRENCY_LIMIT_BEHAVIOR_SKIP;
    PlanRule own =
        new PlanRule(
            plan, policy.getMax(), skips ? PlanRule.WhenFull.SKIP : PlanRule.WhenFull.WAIT);
    return Optional.of(byPlan.getOrDefault(plan, own)).filter(rule -> rule.max() > 0);
  }

  /** Whether the demand's start depends on what else is running. */
  public boolean applyTo(Demand demand) {
    if (demand.hasPlanLimit() || (demand.getEagerParent() != 0 && perEagerParent > 0)) {
      return true;
    }
    return demand.getParentCluster().isEmpty()
        && (ofProject(demand.getProject(), demand.getDomain()) > 0
            || Candidates.configured(demand, topology)
                .open()
                .anyMatch(candidate -> ofCluster(candidate.cluster()) > 0));
  }

  private static int limit(Section entry) {
    if (!entry.has("limit")) {
      throw entry.invalid("limit", "must be set");
    }
    return entry.integer("limit", 0, 0, Integer.MAX_VALUE);
  }

  private static <K, V> void putOnce(Map<K, V> map, K key, V value, Section entry) {
    if (map.put(key, value) != null) {
      throw entry.invalid("repeats an earlier entry");
    }
  }
}
