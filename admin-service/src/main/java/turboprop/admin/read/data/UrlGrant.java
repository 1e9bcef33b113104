package turboprop.admin.read.data;

import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.net.URLEncoder;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What a signed URL permits: one method on one object, until it expires.
 *
 * @param key the object's path below the store's root
 * @param md5 in hex. An upload must have this MD5, unless it is empty
 * @param expires in seconds since the epoch
 */
record UrlGrant(String method, String key, String md5, long expires) {
  static final String ROUTE = "/blobs/";

  /**
   * The path and query of the URL. A download has no query: flytekit would take its question mark
   * for a wildcard, and save the object in a folder where it expects the file.
   */
  String sign(HashFunction mac) {
    String path = URLEncoder.encode(key, UTF_8).replace("+", "%20").replace("%2F", "/");
    if (method.equals("GET")) {
      return ROUTE + expires + "/" + signature(mac) + "/" + path;
    }
    String bound = md5.isEmpty() ? "" : "&md5=" + md5;
    return ROUTE + path + "?expires=" + expires + bound + "&signature=" + signature(mac);
  }

  /** The grant in a request's URL. Throws unless admin signed it and it has not expired. */
  static UrlGrant verify(String method, String url, HashFunction mac, Instant now) {
    UrlGrant grant =
        signed(method, new QueryStringDecoder(url), mac)
            .orElseThrow(
                () -> new TransferRefused(FORBIDDEN, "The URL is not signed for this request"));
    if (now.getEpochSecond() > grant.expires) {
      throw new TransferRefused(
          FORBIDDEN, "The URL expired at " + Instant.ofEpochSecond(grant.expires));
    }
    return grant;
  }

  private static Optional<UrlGrant> signed(
      String method, QueryStringDecoder url, HashFunction mac) {
    try {
      String path = url.path().substring(ROUTE.length());
      if (method.equals("GET")) {
        String[] parts = path.split("/", 3);
        return new UrlGrant(method, parts[2], "", Long.parseLong(parts[0])).ifSigned(parts[1], mac);
      }
      long expires = Long.parseLong(parameter(url, "expires"));
      return new UrlGrant(method, path, parameter(url, "md5"), expires)
          .ifSigned(parameter(url, "signature"), mac);
    } catch (IllegalArgumentException | IndexOutOfBoundsException malformed) {
      return Optional.empty();
    }
  }

  private Optional<UrlGrant> ifSigned(String given, HashFunction mac) {
    return MessageDigest.isEqual(given.getBytes(UTF_8), signature(mac).getBytes(UTF_8))
        ? Optional.of(this)
        : Optional.empty();
  }

  private static String parameter(QueryStringDecoder url, String name) {
    return String.join(",", url.parameters().getOrDefault(name, List.of()));
  }

  /** The MD5's length is signed too, so that no text can move between it and the key. */
  private String signature(HashFunction mac) {
    String signed = method + " " + expires + " " + md5.length() + " " + md5 + key;
    return mac.hashString(signed, UTF_8).toString();
  }
}
