package turboprop.runtime.blob.bucket;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Prepares content for a request, and reads the checksums that servers report. */
public final class Bodies {
  /** The metadata key that Flyte uses too, so each recognises the other's uploads. */
  public static final String MD5_METADATA = "flytecontentmd5";

  /** Equals no real MD5. */
  public static final ByteString UNKNOWN_MD5 = ByteString.copyFromUtf8("unknown");

  private static final int SLICE_BYTES = 256 * 1024;

  private Bodies() {}

  /** A timeout applies to each buffer, so a large object on a slow link needs small ones. */
  public static List<ByteBuffer> slices(ByteString content) {
    List<ByteBuffer> slices = new ArrayList<>();
    for (ByteBuffer whole : content.asReadOnlyByteBufferList()) {
      for (int from = whole.position(); from < whole.limit(); from += SLICE_BYTES) {
        slices.add(whole.slice(from, Math.min(SLICE_BYTES, whole.limit() - from)));
      }
    }
    return slices.isEmpty() ? List.of(ByteBuffer.allocate(0)) : slices;
  }

  @SuppressWarnings("deprecation") // It is the checksum that every server verifies.
  public static ByteString md5(ByteString content) {
    var hasher = Hashing.md5().newHasher();
    content.asReadOnlyByteBufferList().forEach(hasher::putBytes);
    return ByteString.copyFrom(hasher.hash().asBytes());
  }

  public static String base64(ByteString bytes) {
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  /** Empty unless the text is an MD5 in base64. */
  public static Optional<ByteString> decodeMd5(@Nullable String text) {
    return text != null && text.matches("[A-Za-z0-9+/]{22}==")
        ? Optional.of(ByteString.copyFrom(Base64.getDecoder().decode(text)))
        : Optional.empty();
  }

  /** The MD5 that the uploader stated. Servers differ in the letter case that they give keys. */
  public static Optional<ByteString> statedMd5(@Nullable Map<String, String> metadata) {
    return valueIn(metadata, MD5_METADATA).flatMap(Bodies::decodeMd5);
  }

  public static Optional<String> valueIn(@Nullable Map<String, String> metadata, String key) {
    return Optional.ofNullable(metadata).stream()
        .flatMap(all -> all.entrySet().stream())
        .filter(entry -> entry.getKey().equalsIgnoreCase(key))
        .findFirst()
        .map(Map.Entry::getValue);
  }
}
