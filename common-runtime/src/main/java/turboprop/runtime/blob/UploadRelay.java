package turboprop.runtime.blob;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.util.Optional;

/** Passes the uploads that admin receives on to a store's server. No method blocks. */
public interface UploadRelay {
  /** How much to collect for each call of {@link PendingUpload#append}. */
  int partBytes();

  Uni<PendingUpload> begin(String uri);

  /** As {@link UploadSigner#md5Of}. */
  Uni<Optional<ByteString>> md5Of(String uri);

  /** Takes one call at a time. Nothing is visible unless it is published. */
  interface PendingUpload {
    Uni<Void> append(ByteString part);

    /** It never replaces an object. False if one with other content is there. */
    Uni<Boolean> publish(ByteString md5);
  }
}
