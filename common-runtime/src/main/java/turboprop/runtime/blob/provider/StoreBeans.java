package turboprop.runtime.blob.provider;

import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.Readiness;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.health.Probe;

@Singleton
class StoreBeans {
  /** Never closed: services still write while they stop, and its idle threads end by themselves. */
  @Produces
  @Singleton
  BlobStore blobStore(Configuration configuration) {
    return StoreProviders.read(configuration).get();
  }

  /** The store is ready if it answers a look-up. The object does not have to exist. */
  @Produces
  @Readiness
  @Singleton
  static Probe probe(BlobStore store) {
    return new Probe("blob store", () -> store.find(store.root() + "/readiness"));
  }
}
