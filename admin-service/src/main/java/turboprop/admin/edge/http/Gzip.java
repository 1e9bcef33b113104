package turboprop.admin.edge.http;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/** Compresses whole bodies. That takes time, so do not call it on an event loop. */
public final class Gzip {
  private static final Pattern WANTED =
      Pattern.compile("(?i) *gzip *(; *q=(1[.0]*|0\\.0*[1-9][0-9]*) *)?");

  private Gzip() {}

  public static boolean isAccepted(HttpServerRequest request) {
    return request.headers().getAll(HttpHeaders.ACCEPT_ENCODING).stream()
        .flatMap(header -> Stream.of(header.split(",")))
        .anyMatch(item -> WANTED.matcher(item).matches());
  }

  public static byte[] quickly(byte[] content) {
    return compress(content, Deflater.BEST_SPEED);
  }

  public static byte[] tightly(byte[] content) {
    return compress(content, Deflater.BEST_COMPRESSION);
  }

  private static byte[] compress(byte[] content, int level) {
    var bytes = new ByteArrayOutputStream();
    try (var out =
        new GZIPOutputStream(bytes) {
          {
            def.setLevel(level);
          }
        }) {
      out.write(content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
