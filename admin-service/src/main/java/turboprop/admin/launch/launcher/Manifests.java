package turboprop.admin.launch.launcher;

import io.smallrye.mutiny.Uni;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionRef;

/** What a recovery needs from the record, which in turn depends on this package. */
public interface Manifests {
  /** Stores a {@link turboprop.v1.RecoveryManifest} of this execution, in its folder. */
  Uni<BlobRef> of(ExecutionRef execution);
}
