package turboprop.gateway.runners.agent.deployment;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Optional;
import org.jboss.logging.Logger;
import turboprop.gateway.core.routing.AgentListing;
import turboprop.gateway.core.routing.AgentPlugin;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.machine.ContentNames;
import turboprop.state.v1.StoredListing;

/** Stores an agent's listing, so that a gateway that starts during its outage knows its types. */
public final class ListingFile {
  private static final Logger LOG = Logger.getLogger(ListingFile.class);

  private final BlobStore store;
  private final String uri;

  public ListingFile(BlobStore store, String cluster, AgentPlugin plugin, String deployment) {
    this.store = store;
    // A digest, because the deployment's name is the operator's text.
    String folder = store.root() + "/agents/" + cluster + "/" + plugin.id();
    this.uri = new ContentNames(folder).of(ByteString.copyFromUtf8(deployment)).getUri();
  }

  /** Waits out an outage of the store, and never fails. */
  public Uni<Optional<AgentListing>> load() {
    return store
        .read(uri)
        .onFailure(BlobStoreUnavailable.class)
        .retry()
        .withBackOff(Duration.ofMillis(100), Duration.ofSeconds(5))
        .indefinitely()
        .map(content -> AgentListing.restored(Blobs.parse(uri, content, StoredListing.parser())))
        .onFailure()
        .recoverWithItem(
            failure -> {
              if (!(failure instanceof BlobNotFound)) {
                LOG.warnf("Ignoring a stored listing of task types: %s", failure.getMessage());
              }
              return Optional.empty();
            });
  }

  Uni<Void> save(AgentListing listing) {
    return store.write(uri, listing.stored().toByteString());
  }
}
