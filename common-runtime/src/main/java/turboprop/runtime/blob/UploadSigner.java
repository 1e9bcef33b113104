package turboprop.runtime.blob;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** Signs the URLs with which clients upload to a store. No method blocks. */
public interface UploadSigner {
  /**
   * A URL to PUT to. Unless {@code md5} is empty, it accepts only content with that MD5.
   *
   * @param headers none, or those of {@link #md5Headers}, which the client must then send
   */
  Uni<ExpiringUrl> uploadUrl(
      String uri, ByteString md5, Map<String, String> headers, Instant expiry);

  /** The headers that make an upload store its MD5, so that {@link #md5Of} can report it later. */
  Map<String, String> md5Headers(ByteString md5);

  /** Empty if there is no such object. If its MD5 is unknown, a value that equals no real MD5. */
  Uni<Optional<ByteString>> md5Of(String uri);
}
