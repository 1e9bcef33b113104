package turboprop.runtime.blob;

import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import turboprop.runtime.config.Configuration;

/**
 * One kind of blob store. Everything that differs between kinds is reached from here. A provider is
 * created in every process, so it must not load its client library until a store is opened.
 */
public interface StoreProvider {
  /** The kind's name in error messages, after "in". */
  String label();

  /** The value of Flyte's {@code storage.stow.kind} that selects it. Empty for the default kind. */
  Optional<String> stowKind();

  /** Reads and checks the settings. Nothing connects until the result is asked for the store. */
  Supplier<BlobStore> read(Configuration configuration);

  /** The variables without which flytekit cannot use this kind. None holds a credential. */
  default Map<String, String> taskVariables() {
    return Map.of();
  }

  /** Whether the URI has this kind's scheme. It need not be in the configured store. */
  boolean handles(String uri);

  /** How a raw container's pod reaches such URIs, given the pod's environment variables. */
  PodTransfer podTransfer(Map<String, String> environment);

  /** Whether {@link #podTransfer} needs this variable of the task's container. */
  boolean needsVariable(String name);
}
