package turboprop.admin.edge.console;

import com.google.common.hash.Hashing;
import java.util.Map;
import turboprop.admin.edge.http.Gzip;

/** One of the console's files, ready to send. */
final class ConsoleFile {
  private static final Map<String, String> TYPES =
      Map.ofEntries(
          Map.entry("html", "text/html; charset=utf-8"),
          Map.entry("js", "text/javascript; charset=utf-8"),
          Map.entry("css", "text/css; charset=utf-8"),
          Map.entry("txt", "text/plain; charset=utf-8"),
          Map.entry("json", "application/json"),
          Map.entry("map", "application/json"),
          Map.entry("svg", "image/svg+xml"),
          Map.entry("png", "image/png"),
          Map.entry("ico", "image/x-icon"),
          Map.entry("woff", "font/woff"),
          Map.entry("woff2", "font/woff2"));

  final String type;
  final String tag;
  final byte[] plain;
  final byte[] gzipped;

  ConsoleFile(String name, byte[] content) {
    this.type =
        TYPES.getOrDefault(name.substring(name.lastIndexOf('.') + 1), "application/octet-stream");
    this.tag = "W/\"" + Hashing.sha256().hashBytes(content).toString().substring(0, 32) + "\"";
    this.plain = content;
    this.gzipped = Gzip.tightly(content);
  }
}
