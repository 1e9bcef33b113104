package turboprop.gateway.pod.raw;

import java.util.function.Function;

/** Picks the way to reach a URI. It throws {@link IllegalArgumentException} if there is none. */
final class Stores implements Function<String, Transfer> {
  @Override
  public Transfer apply(String uri) {
    if (uri.startsWith("/") || uri.startsWith("file:///")) {
      return new FolderTransfer();
    }
    throw new IllegalArgumentException("%.300s is not in a mounted folder".formatted(uri));
  }
}
