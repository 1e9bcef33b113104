package turboprop.admin.launch.settings;

import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.MatchingAttributes;
import flyteidl.core.QualityOfService;
import flyteidl.core.QualityOfService.Tier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;
import turboprop.workflow.Times;

/**
 * Turns quality of service into a queueing budget: how long the work may wait.
 *
 * @param unlistedTier the tier of a domain that has no entry
 */
public record Budgets(
    Map<Tier, Duration> byTier, Map<String, Tier> tierByDomain, Tier unlistedTier) {
  /** Sets quality of service to a tier or a duration, since flytekit has no option for it. */
  public static final String LABEL = "turboprop.io/qos";

  private static final Duration LONGEST = Duration.ofDays(365);
  private static final Map<String, Tier> TIERS =
      Map.of("high", Tier.HIGH, "medium", Tier.MEDIUM, "low", Tier.LOW);

  public Budgets {
    byTier = Map.copyOf(byTier);
    tierByDomain = Map.copyOf(tierByDomain);
  }

  public static Budgets read(Configuration configuration) {
    Section section = configuration.section("qualityOfService");
    Map<Tier, Duration> byTier = new EnumMap<>(Tier.class);
    for (var entry : section.sectionMap("tierExecutionValues").entrySet()) {
      Section values = entry.getValue();
      byTier.put(
          tier(entry.getKey()).orElseThrow(() -> values.invalid("is not high, medium or low")),
          values
              .value("queueingBudget", text -> bounded(ValueParsers.duration(text)))
              .orElse(Duration.ZERO));
    }
    Map<String, Tier> tierByDomain = new HashMap<>();
    for (var entry : section.stringMap("defaultTiers").entrySet()) {
      String problem =
          "the tier of %s must be high, medium or low, got '%s'"
              .formatted(entry.getKey(), entry.getValue());
      tierByDomain.put(
          entry.getKey(),
          tier(entry.getValue()).orElseThrow(() -> section.invalid("defaultTiers", problem)));
    }
    if (section.isPresent()) {
      return new Budgets(byTier, tierByDomain, Tier.UNDEFINED);
    }
    return new Budgets(
        Map.of(
            Tier.HIGH,
            Duration.ofMinutes(1),
            Tier.MEDIUM,
            Duration.ofMinutes(30),
            Tier.LOW,
            Duration.ofHours(3)),
        Map.of(),
        Tier.MEDIUM);
  }

  Choice<Duration> choose(SettingSources sources) {
    Choice<ExecutionSpec> request = sources.fromRequest();
    List<Choice<QualityOfService>> strongestFirst = new ArrayList<>();
    strongestFirst.add(request.map(ExecutionSpec::getQualityOfService));
    strongestFirst.add(labelled(request.value().getLabels().getValuesMap(), request.source()));
    strongestFirst.addAll(
        Choice.each(
            sources.fromParent(),
            parent -> of(parent.getAccepted().getSettings().getQueueingBudget())));
    strongestFirst.add(new Choice<>(sources.plan().getQualityOfService(), Choice.PLAN));
    strongestFirst.add(labelled(sources.plan().getLabels().getValuesMap(), Choice.PLAN));
    strongestFirst.add(new Choice<>(sources.workflowQuality(), "the workflow"));
    strongestFirst.addAll(
        Choice.each(
            sources.whereItIsRegistered(MatchingAttributes.TargetCase.QUALITY_OF_SERVICE),
            MatchingAttributes::getQualityOfService));
    String domain = sources.id().getDomain();
    strongestFirst.add(
        new Choice<>(
            of(tierByDomain.getOrDefault(domain, unlistedTier)),
            "the default of domain " + domain));
    return Choice.first(strongestFirst, quality -> quality.hasSpec() || quality.getTierValue() != 0)
        .map(this::budget)
        .orElse(new Choice<>(Duration.ZERO, Choice.DEFAULT));
  }

  /** Refuses a budget that is negative, malformed or too long. */
  Choice<Duration> budget(Choice<QualityOfService> choice) {
    QualityOfService quality = choice.value();
    if (quality.hasSpec()) {
      try {
        return new Choice<>(checked(quality.getSpec().getQueueingBudget()), choice.source());
      } catch (IllegalArgumentException e) {
        throw new InvalidRequest(
            "The queueing budget from %s %s".formatted(choice.source(), e.getMessage()));
      }
    }
    Tier tier = quality.getTier();
    if (tier == Tier.UNRECOGNIZED) {
      throw new InvalidRequest(
          "The tier from %s is unknown: %d".formatted(choice.source(), quality.getTierValue()));
    }
    return new Choice<>(
        byTier.getOrDefault(tier, Duration.ZERO),
        "%s (tier %s)".formatted(choice.source(), tier.name().toLowerCase(Locale.ROOT)));
  }

  /** The most urgent tier whose budget is at least this long, or else the lowest tier. */
  Tier tierOf(Duration budget) {
    return byTier.keySet().stream()
        .sorted()
        .filter(tier -> byTier.getOrDefault(tier, Duration.ZERO).compareTo(budget) >= 0)
        .findFirst()
        .orElse(byTier.isEmpty() ? Tier.UNDEFINED : Tier.LOW);
  }

  static QualityOfService of(com.google.protobuf.Duration budget) {
    QualityOfService.Builder quality = QualityOfService.newBuilder();
    quality.getSpecBuilder().setQueueingBudget(budget);
    return quality.build();
  }

  private static QualityOfService of(Tier tier) {
    return QualityOfService.newBuilder().setTier(tier).build();
  }

  private static Choice<QualityOfService> labelled(Map<String, String> labels, String owner) {
    String source = "the label " + LABEL + " of " + owner;
    String text = labels.get(LABEL);
    if (text == null) {
      return new Choice<>(QualityOfService.getDefaultInstance(), source);
    }
    try {
      return new Choice<>(
          tier(text).map(Budgets::of).orElseGet(() -> of(Times.proto(ValueParsers.duration(text)))),
          source);
    } catch (IllegalArgumentException e) {
      throw new InvalidRequest(
          "The queueing budget from %s must be high, medium, low or a duration such as 1h30m, got '%.100s'"
              .formatted(source, text));
    }
  }

  private static Optional<Tier> tier(String name) {
    return Optional.ofNullable(TIERS.get(name.toLowerCase(Locale.ROOT)));
  }

  private static Duration checked(com.google.protobuf.Duration budget) {
    if (budget.getSeconds() < 0 || budget.getNanos() < 0) {
      throw new IllegalArgumentException("must not be negative");
    }
    if (budget.getNanos() >= 1_000_000_000) {
      throw new IllegalArgumentException("is malformed: its nanos make a second or more");
    }
    return bounded(Duration.ofSeconds(budget.getSeconds(), budget.getNanos()));
  }

  private static Duration bounded(Duration budget) {
    if (budget.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException("must not be over " + LONGEST.toDays() + " days");
    }
    return budget;
  }
}
