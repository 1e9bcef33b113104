package turboprop.gateway.pod.raw;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Picks the way to reach a URI. It throws {@link IllegalArgumentException} if there is none. */
final class Stores implements Function<String, Transfer> {
  private @Nullable Transfer s3;

  @Override
  public Transfer apply(String uri) {
    if (uri.startsWith("/") || uri.startsWith("file:///")) {
      return new FolderTransfer();
    }
    if (!uri.startsWith(S3Transfer.SCHEME)) {
      throw new IllegalArgumentException(
          "%.300s is neither in S3 nor in a mounted folder".formatted(uri));
    }
    if (s3 == null) {
      s3 = new S3Transfer(System.getenv());
    }
    return s3;
  }
}
