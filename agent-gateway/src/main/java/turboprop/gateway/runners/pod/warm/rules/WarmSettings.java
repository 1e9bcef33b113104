package turboprop.gateway.runners.pod.warm.rules;

import flyteidl.core.WorkflowExecutionIdentifier;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.runtime.config.Section;

/**
 * The keys under {@code turboprop.pods.warm}.
 *
 * @param scopes each is {@code PROJECT/DOMAIN}, where either part may be {@code *}
 */
public record WarmSettings(List<String> scopes, PoolRules pools) {
  public static final String LABEL = "turboprop.io/warm";

  /** The results of that many attempts fit in a container's termination message. */
  private static final int MAX_CONCURRENCY = 32;

  public static WarmSettings read(Section warm) {
    List<String> scopes = warm.strings("enabledFor");
    for (String scope : scopes) {
      if (!scope.matches("(\\*|[^*/\\s]+)/(\\*|[^*/\\s]+)")) {
        throw warm.invalid(
            "enabledFor",
            "must list PROJECT/DOMAIN, either of which may be *, got '" + scope + "'");
      }
    }
    return new WarmSettings(
        scopes,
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
        .orElseGet(() -> covers(attempt.execution().getId()));
  }

  private boolean covers(WorkflowExecutionIdentifier execution) {
    String project = execution.getProject();
    String domain = execution.getDomain();
    return Stream.of(project + "/" + domain, project + "/*", "*/" + domain, "*/*")
        .anyMatch(scopes::contains);
  }
}
