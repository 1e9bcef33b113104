package turboprop.admin.launch;

import io.smallrye.mutiny.Uni;
import turboprop.v1.BlobRef;

/** What a recovery needs from the record, which in turn depends on this package. */
public interface Manifests {
  /** Stores a {@link turboprop.v1.RecoveryManifest} of the execution with this uid. */
  Uni<BlobRef> of(String uid);
}
