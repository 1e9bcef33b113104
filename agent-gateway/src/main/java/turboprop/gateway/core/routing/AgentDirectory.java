package turboprop.gateway.core.routing;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The task types that agents serve, which are discovered while the gateway runs. */
public interface AgentDirectory {
  /** The name of the runner that calls these agents. */
  String runner();

  /** Flyte's two agent plugins, in order of precedence. */
  List<PluginView> view();

  /** Asks every agent again, and completes once the condition holds or the timeout has passed. */
  Uni<Void> discoverUntil(BooleanSupplier condition, Duration timeout);

  /** Starts the local connectors, if they are switched on and do not run yet. */
  Uni<LocalOffer> askLocal(String type);
}
