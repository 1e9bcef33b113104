package turboprop.runtime.machine;

import com.google.protobuf.ByteString;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionRef;

/**
 * Names blobs after their content, so that a name is known before the write and writing twice is
 * harmless. The root is the store's URI or a folder in it, without a trailing slash.
 */
public record ContentNames(String root) {
  /** For an execution's values. They lie in its folder, so that they are deleted with it. */
  public ContentNames within(ExecutionRef owner) {
    return within("", owner);
  }

  /** For values that its tasks read, which may be allowed to reach only its metadata prefix. */
  public ContentNames within(String metadataPrefix, ExecutionRef owner) {
    return new ContentNames(ExecutionFolders.metadata(root, metadataPrefix, owner) + "/_values");
  }

  /** For blobs that are derived from this one, and should be deleted with it. */
  public static ContentNames beside(BlobRef source) {
    return new ContentNames(source.getUri().substring(0, source.getUri().lastIndexOf('/')));
  }

  public BlobRef of(ByteString content) {
    String digest = HexFormat.of().formatHex(sha256(content));
    String uri = root + "/content/" + digest.substring(0, 2) + "/" + digest + ".pb";
    return BlobRef.newBuilder().setUri(uri).setSize(content.size()).build();
  }

  static byte[] sha256(ByteString content) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      content.asReadOnlyByteBufferList().forEach(digest::update);
      return digest.digest();
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256", e);
    }
  }
}
