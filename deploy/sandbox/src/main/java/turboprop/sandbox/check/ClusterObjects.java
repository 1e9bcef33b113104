package turboprop.sandbox.check;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Throwables;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.ServiceAccount;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import turboprop.cli.CommandException;

/** One namespace of a cluster. Secrets are asked for by name, and never listed. */
final class ClusterObjects implements KubeObjects, AutoCloseable {
  private final KubernetesClient client;
  private final String namespace;

  /** Without a file it finds the cluster as kubectl does, and never guesses at one. */
  ClusterObjects(String namespace, @Nullable Path kubeconfig, @Nullable String context) {
    this.namespace = namespace;
    Config config = config(kubeconfig, context);
    var chosen = config.getCurrentContext();
    if (context != null && (chosen == null || !context.equals(chosen.getName()))) {
      throw new CommandException("The kubeconfig has no context '" + context + "'");
    }
    if (chosen == null
        && (kubeconfig != null || System.getenv("KUBERNETES_SERVICE_HOST") == null)) {
      throw new CommandException("No cluster is chosen: give --kubeconfig or --context");
    }
    config.setRequestRetryBackoffLimit(1);
    client = new KubernetesClientBuilder().withConfig(config).build();
  }

  private static Config config(@Nullable Path kubeconfig, @Nullable String context) {
    if (kubeconfig != null && !Files.isReadable(kubeconfig)) {
      throw new CommandException("Cannot read the kubeconfig " + kubeconfig);
    }
    try {
      return kubeconfig == null
          ? Config.autoConfigure(context)
          : Config.fromKubeconfig(context, kubeconfig.toFile());
    } catch (RuntimeException e) {
      // Not the parser's message, which quotes the file and so perhaps a token.
      throw new CommandException("Cannot use the kubeconfig: check it with 'kubectl config view'");
    }
  }

  @Override
  public List<JsonNode> all(String kind) {
    return ask(
        "list the " + kind + "s",
        () ->
            client.resources(type(kind)).inNamespace(namespace).list().getItems().stream()
                .map(this::json)
                .toList());
  }

  @Override
  public Optional<JsonNode> find(String kind, String name) {
    return ask(
        "get the " + kind + " " + name,
        () ->
            Optional.ofNullable(
                    client.resources(type(kind)).inNamespace(namespace).withName(name).get())
                .map(this::json));
  }

  @Override
  public void close() {
    client.close();
  }

  private JsonNode json(HasMetadata object) {
    return client.getKubernetesSerialization().convertValue(object, JsonNode.class);
  }

  private <T> T ask(String action, Supplier<T> request) {
    try {
      return request.get();
    } catch (KubernetesClientException e) {
      String cause =
          e.getStatus() == null
              ? Throwables.getRootCause(e).toString()
              : e.getStatus().getMessage();
      throw new CommandException(
          "Cannot %s in namespace %s at %s: %s"
              .formatted(action, namespace, client.getMasterUrl(), cause));
    }
  }

  private static Class<? extends HasMetadata> type(String kind) {
    return switch (kind) {
      case "Deployment" -> Deployment.class;
      case "PodTemplate" -> PodTemplate.class;
      case "ConfigMap" -> ConfigMap.class;
      case "Secret" -> Secret.class;
      case "ServiceAccount" -> ServiceAccount.class;
      default -> throw new IllegalArgumentException("No release has a " + kind);
    };
  }
}
