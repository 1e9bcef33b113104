package turboprop.runtime.machine;

import com.google.protobuf.ByteString;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import turboprop.v1.BlobRef;

/**
 * Names blobs after their content, so that a name is known before the write and writing twice is
 * harmless.
 *
 * @param root the blob store's URI, without a trailing slash
 */
public record ContentNames(String root) {
  public BlobRef of(ByteString content) {
    String digest = sha256(content);
    String uri = root + "/content/" + digest.substring(0, 2) + "/" + digest + ".pb";
    return BlobRef.newBuilder().setUri(uri).setSize(content.size()).build();
  }

  private static String sha256(ByteString content) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      content.asReadOnlyByteBufferList().forEach(digest::update);
      return HexFormat.of().formatHex(digest.digest());
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256", e);
    }
  }
}
