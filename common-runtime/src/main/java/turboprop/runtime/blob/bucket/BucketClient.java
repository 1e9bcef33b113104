package turboprop.runtime.blob.bucket;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * One bucket, through a client library that blocks. An empty result means that the bucket exists
 * and the object does not. Any other failure is thrown, often as the library's own exception.
 */
public interface BucketClient {
  /**
   * @param md5 {@link Bodies#UNKNOWN_MD5} if the server has none
   */
  record StoredObject(long size, ByteString md5) {}

  /**
   * @param isFolder whether it only stands for a folder, and has no content
   */
  record ListedObject(String key, boolean isFolder) {}

  /**
   * @param next the token of the next page. There may be one even after an empty page
   */
  record ListedPage(List<ListedObject> objects, Optional<String> next) {}

  Optional<StoredObject> describe(String key);

  /** Shorter than {@code length}, or empty, where the object ends. */
  Optional<ByteString> read(String key, long from, int length) throws IOException;

  Optional<InputStream> open(String key);

  void write(String key, ByteString content) throws IOException;

  void upload(Path file, String key) throws IOException;

  /** In the order of their keys. */
  ListedPage list(String prefix, Optional<String> token, int limit);

  void copy(String key, String target) throws IOException;

  /** Does nothing if there is no such object, or if it is a folder that is not empty. */
  void delete(String key);
}
