package turboprop.gateway.runners.pod.namespace;

import flyteidl.core.WorkflowExecutionIdentifier;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.pod.spec.PodMetadata;

/**
 * Applies the templates before a project and domain's first pod, and again when their values
 * change. The values travel with each execution, so those of the latest execution count. One thread
 * uses this class, and the applier answers on it.
 */
public final class Namespaces {
  /** Writes objects to Kubernetes. */
  public interface Applier {
    /**
     * Creates or updates the objects in order, except those last written for a later execution.
     *
     * @param manifests may block
     * @return the pod templates among them
     */
    Uni<List<PodTemplate>> apply(
        String namespace, Supplier<List<String>> manifests, Instant acceptedAt);
  }

  private record Scope(String namespace, String project, String domain) {}

  private record Applied(
      Map<String, String> values,
      Instant acceptedAt,
      Instant expiry,
      CompletableFuture<List<PodTemplate>> done) {
    boolean serves(Attempt attempt) {
      return values.equals(attempt.settings().getClusterResourcesMap())
          || attempt.acceptedAt().isBefore(acceptedAt);
    }
  }

  private final Optional<NamespaceTemplates> templates;
  private final Applier applier;
  private final InstantSource clock;
  private final Map<Scope, Applied> recent = new HashMap<>();

  public Namespaces(Optional<NamespaceTemplates> templates, Applier applier, InstantSource clock) {
    this.templates = templates;
    this.applier = applier;
    this.clock = clock;
  }

  /**
   * Attempts that ask at the same time share one pass. Fails with {@link AttemptFailure}.
   *
   * @return the pod templates that the pass wrote, which an informer may not have seen yet
   */
  public Uni<List<PodTemplate>> prepare(Attempt attempt) {
    if (templates.isEmpty()) {
      return Uni.createFrom().item(List.of());
    }
    Instant now = clock.instant();
    recent
        .values()
        .removeIf(
            old ->
                old.done().isCompletedExceptionally()
                    || (old.done().isDone() && now.isAfter(old.expiry())));
    Applied known = recent.get(scope(attempt));
    Applied current =
        known != null && known.serves(attempt)
            ? known
            : apply(templates.get(), attempt, known, now);
    return Uni.createFrom()
        .completionStage(current.done().copy())
        .onFailure()
        .transform(cause -> failure(attempt, cause));
  }

  /** Makes the next attempt in this namespace apply the templates again. */
  public void invalidate(Attempt attempt) {
    recent.remove(scope(attempt));
  }

  /** Waits for the previous application, whose older values could otherwise be written last. */
  private Applied apply(
      NamespaceTemplates source, Attempt attempt, @Nullable Applied before, Instant now) {
    Supplier<List<String>> manifests =
        () ->
            source.files().entrySet().stream()
                .map(file -> source.render(file.getKey(), file.getValue(), attempt))
                .toList();
    Uni<Void> turn =
        before == null
            ? Uni.createFrom().voidItem()
            : Uni.createFrom().completionStage(before.done().copy()).replaceWithVoid();
    CompletableFuture<List<PodTemplate>> done =
        turn.onFailure()
            .recoverWithNull()
            .chain(
                () ->
                    applier.apply(PodMetadata.namespace(attempt), manifests, attempt.acceptedAt()))
            .subscribeAsCompletionStage();
    var applied =
        new Applied(
            attempt.settings().getClusterResourcesMap(),
            attempt.acceptedAt(),
            now.plus(source.refreshInterval()),
            done);
    recent.put(scope(attempt), applied);
    return applied;
  }

  private static AttemptFailure failure(Attempt attempt, Throwable cause) {
    return new AttemptFailure(
        TaskReports.retryableSystemFailure(
            "ClusterResourcesFailed",
            "Cannot set up namespace %s from the cluster_resources templates: %s"
                .formatted(PodMetadata.namespace(attempt), cause.getMessage())));
  }

  private static Scope scope(Attempt attempt) {
    WorkflowExecutionIdentifier id = attempt.execution().getId();
    return new Scope(PodMetadata.namespace(attempt), id.getProject(), id.getDomain());
  }
}
