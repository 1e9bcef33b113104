package turboprop.gateway.runners.pod;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.pod.spec.CommandLines;
import turboprop.gateway.pod.spec.PodFactory;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.pod.spec.SecretNamespaces;
import turboprop.gateway.runners.pod.namespace.Namespaces;

/** Gets everything ready for an attempt's pod: its namespace, its files and its manifest. */
record PodPreparer(
    PodSettings settings,
    Map<String, String> ownership,
    String ownNamespace,
    Namespaces namespaces,
    ApiServer api,
    ClusterCache cache,
    TaskFiles files) {

  /** Call this on the loop. It fails with {@link AttemptFailure}. */
  Uni<Pod> prepare(Attempt attempt) {
    return describe(attempt)
        .chain(
            pod ->
                files
                    .render(attempt, CommandLines.placeholders(pod))
                    .map(values -> CommandLines.filled(pod, values)));
  }

  /** Like {@link #prepare}, but it writes no file, and the placeholders stay. */
  Uni<Pod> describe(Attempt attempt) {
    return namespaces
        .prepare(attempt)
        .call(() -> requireSecretsAllowed(attempt))
        .chain(written -> baseTemplate(attempt, written))
        .map(
            base ->
                settings.factory().build(attempt, base.map(PodTemplate::getTemplate), ownership));
  }

  private Uni<?> requireSecretsAllowed(Attempt attempt) {
    Optional<SecretNamespaces> allowed = settings.secretNamespaces();
    if (allowed.isEmpty() || attempt.template().getSecurityContext().getSecretsCount() == 0) {
      return Uni.createFrom().voidItem();
    }
    String name = PodMetadata.namespace(attempt);
    return api.find(Namespace.class, new ResourceKey(name, name))
        .invoke(
            found -> {
              if (found.isPresent()
                  && !allowed.get().includes(found.get().getMetadata().getLabels())) {
                throw PodFactory.unbuildable(
                    attempt,
                    "it requests a secret, and webhook.namespaceSelector leaves out the namespace "
                        + name);
              }
            });
  }

  private Uni<Optional<PodTemplate>> baseTemplate(Attempt attempt, List<PodTemplate> written) {
    String namespace = PodMetadata.namespace(attempt);
    String named = attempt.template().getMetadata().getPodTemplateName();
    Optional<String> name = named.isEmpty() ? settings.defaultTemplate() : Optional.of(named);
    Optional<PodTemplate> cached =
        name.flatMap(
            wanted ->
                known(namespace, wanted, written).or(() -> known(ownNamespace, wanted, written)));
    if (cached.isPresent() || named.isEmpty()) {
      return Uni.createFrom().item(cached);
    }
    // A template that was made just before the launch may be newer than the cache.
    Uni<Optional<PodTemplate>> asked =
        named.matches("[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")
            ? api.find(PodTemplate.class, new ResourceKey(namespace, named))
            : Uni.createFrom().item(cached);
    return asked.invoke(
        found -> {
          if (found.isEmpty()) {
            throw PodFactory.unbuildable(
                attempt,
                "there is no PodTemplate '%.300s' in namespace %s or %s"
                    .formatted(named, namespace, ownNamespace));
          }
        });
  }

  private Optional<PodTemplate> known(String namespace, String name, List<PodTemplate> written) {
    return cache
        .template(namespace, name)
        .or(
            () ->
                written.stream()
                    .filter(template -> namespace.equals(template.getMetadata().getNamespace()))
                    .filter(template -> name.equals(template.getMetadata().getName()))
                    .findFirst());
  }
}
