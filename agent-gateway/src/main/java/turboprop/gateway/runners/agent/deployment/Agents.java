package turboprop.gateway.runners.agent.deployment;

import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import turboprop.gateway.core.routing.AgentDirectory;
import turboprop.gateway.core.routing.LocalOffer;
import turboprop.gateway.core.routing.PluginView;
import turboprop.gateway.runners.agent.client.DeploymentSettings;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;
import turboprop.state.v1.Placement;
import turboprop.v1.AgentDeployment;
import turboprop.v1.AgentDeployment.TaskType;

/** Every configured deployment, and the local connectors. Thread-safe. Start-up waits for none. */
@Startup
@Singleton
public final class Agents implements AgentDirectory, AutoCloseable {
  private static final Logger LOG = Logger.getLogger(Agents.class);

  private final List<PluginSettings> plugins;
  private final List<Deployment> deployments = new ArrayList<>();
  private final Optional<LocalConnectors> local;
  private final ChangeSignal changes = new ChangeSignal();
  private Set<String> knownClashes = Set.of();
  private volatile List<PluginView> view;

  public Agents(
      Configuration configuration,
      PlatformSettings platform,
      BlobStore store,
      MeterRegistry registry) {
    AgentSettings limits = AgentSettings.read(configuration);
    var shared =
        new Deployment.DeploymentContext(
            limits, store, platform.cluster(), new AgentMetrics(registry));
    plugins = limits.plugins();
    for (PluginSettings plugin : plugins) {
      plugin.warnings().forEach(LOG::warn);
      for (DeploymentSettings settings : plugin.deployments()) {
        deployments.add(
            new Deployment(label(plugin, settings), settings, plugin, shared, this::changed));
      }
    }
    local = limits.local() ? Optional.of(localConnectors(configuration, shared)) : Optional.empty();
    view = currentView();
    deployments.forEach(deployment -> deployment.monitor.start());
  }

  @Override
  public String runner() {
    return "agent";
  }

  @Override
  public List<PluginView> view() {
    return view;
  }

  @Override
  public Uni<Void> discoverUntil(BooleanSupplier condition, Duration timeout) {
    deployments.forEach(deployment -> deployment.monitor.probeSoon());
    return changes.until(condition, timeout);
  }

  @Override
  public Uni<LocalOffer> askLocal(String type) {
    return local
        .map(each -> each.ask(type))
        .orElseGet(() -> Uni.createFrom().item(LocalOffer.NONE));
  }

  public List<AgentDeployment> describe() {
    return all().map(Deployment::describe).toList();
  }

  /** Empty if the configuration has lost the deployment since the attempt was placed. */
  public Optional<Deployment> of(Placement placement) {
    if (LocalConnectors.has(placement)) {
      return local.map(LocalConnectors::deployment);
    }
    return deployments.stream()
        .filter(deployment -> deployment.plugin.plugin().id().equals(placement.getPlugin()))
        .filter(deployment -> deployment.settings.name().equals(placement.getDeployment()))
        .findFirst();
  }

  @PreDestroy
  @Override
  public void close() {
    all().forEach(Deployment::close);
    local.ifPresent(LocalConnectors::close);
  }

  /** The local connectors are polled as {@code plugins.connector-service} says. */
  private LocalConnectors localConnectors(
      Configuration configuration, Deployment.DeploymentContext shared) {
    return new LocalConnectors(
        LocalConnectorSettings.read(configuration, System.getenv()),
        settings -> new Deployment(settings.name(), settings, plugins.get(0), shared, () -> {}));
  }

  private Stream<Deployment> all() {
    return Stream.concat(
        deployments.stream(), local.flatMap(LocalConnectors::deploymentIfAny).stream());
  }

  private String label(PluginSettings plugin, DeploymentSettings settings) {
    long namesakes =
        plugins.stream()
            .flatMap(each -> each.deployments().stream())
            .filter(each -> each.name().equals(settings.name()))
            .count();
    return namesakes > 1 ? plugin.plugin().id() + "/" + settings.name() : settings.name();
  }

  private void changed() {
    synchronized (this) {
      view = currentView();
      Set<String> clashes = clashes();
      clashes.stream().filter(clash -> !knownClashes.contains(clash)).forEach(LOG::warn);
      knownClashes = clashes;
    }
    changes.announce();
  }

  private List<PluginView> currentView() {
    return plugins.stream()
        .map(
            plugin ->
                new PluginView(
                    plugin.plugin(), members(plugin), plugin.mappings(), plugin.supportedTypes()))
        .toList();
  }

  private List<PluginView.Member> members(PluginSettings plugin) {
    return deployments.stream()
        .filter(deployment -> deployment.plugin.plugin() == plugin.plugin())
        .map(
            deployment ->
                new PluginView.Member(deployment.settings.name(), deployment.monitor.health()))
        .toList();
  }

  /** A warning for each agent whose task types go to another, unless a mapping decides. */
  private Set<String> clashes() {
    Map<TaskType, String> winners = new HashMap<>();
    Set<String> lines = new HashSet<>();
    for (Deployment deployment : deployments) {
      List<String> lost = new ArrayList<>();
      for (TaskType type : deployment.monitor.health().types().types()) {
        String winner = winners.putIfAbsent(type.toBuilder().clearSync().build(), deployment.label);
        if (winner != null
            && plugins.stream().noneMatch(p -> p.mappings().containsKey(type.getName()))) {
          lost.add("'%s' goes to '%s'".formatted(type.getName(), winner));
        }
      }
      if (!lost.isEmpty()) {
        lines.add(
            "Agent '%s' lists task types that another lists too: %s"
                .formatted(deployment.label, String.join(", ", lost)));
      }
    }
    return lines;
  }
}
