package turboprop.gateway.runners.pod;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.pod.spec.PodFactory;
import turboprop.gateway.pod.spec.SecretNamespaces;
import turboprop.gateway.runners.pod.kind.ResourceRetention;
import turboprop.gateway.runners.pod.namespace.NamespaceTemplates;
import turboprop.gateway.runners.pod.state.LogLinks;
import turboprop.gateway.runners.pod.state.PodStates;
import turboprop.gateway.runners.pod.warm.rules.WarmSettings;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Everything that the pod runner reads. Reading it connects to nothing.
 *
 * @param kubeconfig empty for the gateway's own service account
 * @param installation tells ours from the pods of another installation on the same blob store
 * @param onlyNamespace the one namespace to which the gateway's rights are limited
 * @param creationRate pods per second, once a burst is used up
 * @param lostNodeTimeout how long a node may be away, or a pod may outlast its grace period
 */
public record PodSettings(
    Optional<Path> kubeconfig,
    String installation,
    Optional<String> onlyNamespace,
    int slots,
    int creationRate,
    int creationBurst,
    ResourceRetention retention,
    Duration sweepInterval,
    Duration lostNodeTimeout,
    Optional<String> defaultTemplate,
    PodFactory factory,
    Optional<SecretNamespaces> secretNamespaces,
    PodStates states,
    LogLinks links,
    Optional<NamespaceTemplates> templates,
    WarmSettings warm) {
  private static final int MOST = 100_000;

  public static PodSettings read(
      Configuration configuration,
      TaskEnvironment environment,
      Map<String, String> gatewayEnvironment) {
    Section own = configuration.section("turboprop.pods");
    return new PodSettings(
        own.value("kubeconfig", Path::of),
        own.string("installation", ""),
        configuration
            .section("propeller")
            .string("limit-namespace")
            .filter(name -> !name.isEmpty() && !name.equals("all")),
        own.integer("slots", 2000, 1, MOST),
        own.integer("creationRate", 50, 1, MOST),
        own.integer("creationBurst", 100, 1, MOST),
        ResourceRetention.read(configuration),
        own.positiveDuration("sweepInterval", Duration.ofMinutes(1)),
        own.positiveDuration("lostNodeTimeout", Duration.ofMinutes(5)),
        configuration.section("plugins.k8s").nonEmptyString("default-pod-template-name"),
        new PodFactory(
            configuration,
            environment,
            GlobalSecretFiles.addedTo(gatewayEnvironment, configuration)),
        SecretNamespaces.read(configuration),
        PodStates.read(configuration),
        LogLinks.read(configuration),
        NamespaceTemplates.read(configuration, gatewayEnvironment),
        WarmSettings.read(own.section("warm")));
  }
}
