package turboprop.admin.read.data;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * How clients reach objects in one kind of store. URIs are in the store, and {@code origin} is
 * where the client found this API, for a store that has no address of its own.
 */
public interface Transfers {
  /**
   * A URL to PUT to. Unless {@code md5} is empty, it takes no other content.
   *
   * @param headers none, or those of {@link #md5Headers}, which the client must then send
   */
  Uni<String> uploadUrl(
      String uri, ByteString md5, Map<String, String> headers, Instant expiry, String origin);

  Uni<String> downloadUrl(String uri, Instant expiry, String origin);

  /** The headers with which an upload must state its MD5 for {@link #md5Of} to be sure of it. */
  Map<String, String> md5Headers(ByteString md5);

  /** The MD5 of an object, if it exists. Where the store does not know it, this equals no MD5. */
  Uni<Optional<ByteString>> md5Of(String uri);
}
