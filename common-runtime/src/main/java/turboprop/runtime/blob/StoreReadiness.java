package turboprop.runtime.blob;

import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.Readiness;
import turboprop.runtime.health.Probe;

/** Judges the store as a whole, by looking for an object that need not exist. */
@Singleton
class StoreReadiness {
  @Produces
  @Readiness
  @Singleton
  static Probe probe(BlobStore store) {
    return new Probe("blob store", () -> store.find(store.root() + "/readiness"));
  }
}
