package turboprop.gateway.runners.pod.warm.rules;

import java.time.Duration;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.pod.spec.DomainScopes;
import turboprop.runtime.config.Section;

/** The keys under {@code turboprop.pods.warm}. */
public record WarmSettings(DomainScopes scopes, PoolRules pools) {
  public static final String LABEL = "turboprop.io/warm";

  /** The results of that many attempts fit in a container's termination message. */
  private static final int MAX_CONCURRENCY = 32;

  public static WarmSettings read(Section warm) {
    return new WarmSettings(
        DomainScopes.read(warm, "enabledFor"),
        new PoolRules(
            warm.integer("maxPods", 20, 1, 10_000),
            warm.integer("concurrency", 1, 1, MAX_CONCURRENCY),
            warm.positiveDuration("idleTimeout", Duration.ofMinutes(1))));
  }

  /** The most specific label decides, and without one the operator's scopes do. */
  public boolean isWanted(Attempt attempt) {
    return Stream.of(
            attempt.launch().getOverrides().getPodTemplate().getMetadata().getLabelsMap(),
            attempt.template().getMetadata().getMetadata().getLabelsMap(),
            attempt.template().getK8SPod().getMetadata().getLabelsMap(),
            attempt.settings().getLabelsMap())
        .flatMap(labels -> Stream.ofNullable(labels.get(LABEL)))
        .findFirst()
        .map(Boolean::parseBoolean)
        .orElseGet(() -> scopes.covers(attempt.execution().getId()));
  }
}
