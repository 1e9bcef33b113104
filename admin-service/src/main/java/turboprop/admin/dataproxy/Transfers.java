package turboprop.admin.dataproxy;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.Optional;

/**
 * How clients reach objects in one kind of store. URIs are in the store, and {@code origin} is
 * where the client found this API, for a store that has no address of its own.
 */
public interface Transfers {
  /** A URL to PUT to. Unless {@code md5} is empty, it takes no other content. */
  String uploadUrl(String uri, ByteString md5, Instant expiry, String origin);

  String downloadUrl(String uri, Instant expiry, String origin);

  /** The MD5 of an object, if it exists. */
  Uni<Optional<ByteString>> md5Of(String uri);
}
