package turboprop.gateway.runners.pod;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jboss.logging.Logger;

/**
 * Names a resource's namespace as its controller, because {@code kubectl drain} refuses to evict a
 * pod that has none. Kubernetes deletes what has lost its owner, and a namespace outlasts its pods.
 */
final class NamespaceOwners {
  private static final Logger LOG = Logger.getLogger(NamespaceOwners.class);
  private static final String KIND = "Namespace";

  /** A namespace takes longer than this to be deleted, so a remembered uid is never outdated. */
  private static final Duration REMEMBERED = Duration.ofSeconds(3);

  private final KubernetesClient client;
  private final AtomicBoolean warned = new AtomicBoolean();
  private final LoadingCache<String, Optional<OwnerReference>> owners =
      Caffeine.newBuilder().executor(Runnable::run).expireAfterWrite(REMEMBERED).build(this::read);

  NamespaceOwners(KubernetesClient client) {
    this.client = client;
  }

  /** Blocks. It replaces the reference that an earlier call set. */
  void setOwnerOf(HasMetadata resource) {
    var references = new ArrayList<>(resource.getMetadata().getOwnerReferences());
    references.removeIf(reference -> KIND.equals(reference.getKind()));
    owners.get(resource.getMetadata().getNamespace()).ifPresent(references::add);
    resource.getMetadata().setOwnerReferences(references);
  }

  private Optional<OwnerReference> read(String name) {
    try {
      return Optional.ofNullable(client.namespaces().withName(name).get())
          .map(
              namespace ->
                  new OwnerReferenceBuilder()
                      .withApiVersion("v1")
                      .withKind(KIND)
                      .withName(name)
                      .withUid(namespace.getMetadata().getUid())
                      .withController(true)
                      .build());
    } catch (KubernetesClientException e) {
      if (e.getCode() != 403) {
        throw e;
      }
      if (!warned.getAndSet(true)) {
        LOG.warnf("Cannot get the namespace %s, so draining its pods needs --force", name);
      }
      return Optional.empty();
    }
  }
}
