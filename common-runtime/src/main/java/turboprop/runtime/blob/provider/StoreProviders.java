package turboprop.runtime.blob.provider;

import static java.util.stream.Collectors.joining;
import static turboprop.runtime.config.ValueParsers.oneOf;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.StoreProvider;
import turboprop.runtime.blob.azure.AzureProvider;
import turboprop.runtime.blob.folder.FolderProvider;
import turboprop.runtime.blob.gcs.GcsProvider;
import turboprop.runtime.blob.s3.S3Provider;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** The one list of the kinds of blob store. */
public final class StoreProviders {
  private static final List<StoreProvider> ALL =
      List.of(new S3Provider(), new GcsProvider(), new AzureProvider(), new FolderProvider());

  private StoreProviders() {}

  /** Checks the configured store's settings. The result opens the store. */
  public static Supplier<BlobStore> read(Configuration configuration) {
    return configured(configuration).read(configuration);
  }

  /** What every task's environment needs for the configured kind of store. */
  public static Map<String, String> taskVariables(Configuration configuration) {
    return configured(configuration).taskVariables();
  }

  private static StoreProvider configured(Configuration configuration) {
    Optional<String> kind =
        Optional.of(configuration.section("storage"))
            .filter(Section::isPresent)
            .map(StoreProviders::stowKind);
    return ALL.stream()
        .filter(provider -> provider.stowKind().equals(kind))
        .findFirst()
        .orElseThrow();
  }

  /**
   * Gives the transfer for a URI, or throws {@link IllegalArgumentException} if no kind handles it.
   * The function creates each transfer once, and is for one thread.
   */
  public static Function<String, PodTransfer> podTransfers(Map<String, String> environment) {
    Map<StoreProvider, PodTransfer> created = new HashMap<>();
    return uri -> created.computeIfAbsent(handling(uri), kind -> kind.podTransfer(environment));
  }

  /** Whether any kind's {@link PodTransfer} needs this environment variable. */
  public static boolean needsVariable(String name) {
    return ALL.stream().anyMatch(provider -> provider.needsVariable(name));
  }

  /** As in Flyte, a section without {@code stow.kind} means S3. */
  private static String stowKind(Section storage) {
    var selectable = ALL.stream().filter(provider -> provider.stowKind().isPresent()).toList();
    String advice =
        ". Turboprop stores data in %s or, without a storage section, in turboprop.storage.path"
            .formatted(selectable.stream().map(StoreProvider::label).collect(joining(", ")));
    var kinds = selectable.stream().flatMap(provider -> provider.stowKind().stream()).toList();
    storage.value("type", oneOf(List.of("s3", "minio", "stow"), advice));
    return storage.value("stow.kind", oneOf(kinds, advice)).orElse("s3");
  }

  private static StoreProvider handling(String uri) {
    for (StoreProvider provider : ALL) {
      if (provider.handles(uri)) {
        return provider;
      }
    }
    String places = ALL.stream().map(StoreProvider::label).collect(joining(" nor in "));
    throw new IllegalArgumentException("%.300s is neither in %s".formatted(uri, places));
  }
}
