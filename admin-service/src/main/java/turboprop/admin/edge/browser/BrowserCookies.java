package turboprop.admin.edge.browser;

import io.netty.handler.codec.http.cookie.Cookie;
import io.netty.handler.codec.http.cookie.ServerCookieDecoder;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.ResourceExhausted;

/** A request's cookies, and whether admin's own page, at {@code origin}, sent the request. */
public record BrowserCookies(HttpServerRequest request, String origin) {
  /** A cookie holds 4,096 bytes with its name, so a session takes several. */
  private static final int PART_LENGTH = 3800;

  private static final int MAX_PARTS = 4;

  Optional<String> session() {
    String whole =
        IntStream.range(0, MAX_PARTS)
            .mapToObj(part -> cookie("session-" + part).orElse(""))
            .collect(Collectors.joining());
    return Optional.of(whole).filter(text -> !text.isEmpty());
  }

  /** Sets cookies that last until the browser is closed. An empty text ends the session. */
  void keepSession(String envelope) {
    if (envelope.length() > MAX_PARTS * PART_LENGTH) {
      throw new ResourceExhausted(
          "Cannot sign in: the issuer's tokens take %d bytes of cookies, and the limit is %d"
              .formatted(envelope.length(), MAX_PARTS * PART_LENGTH));
    }
    for (int part = 0; part < MAX_PARTS; part++) {
      int from = Math.min(part * PART_LENGTH, envelope.length());
      String text = envelope.substring(from, Math.min(from + PART_LENGTH, envelope.length()));
      set("session-" + part, text, text.isEmpty() ? "; Max-Age=0" : "");
    }
  }

  /** A secret that ties the end of a sign-in to the browser that began it. */
  Optional<String> nonce() {
    return cookie("login").filter(text -> text.matches("[\\w-]{43}"));
  }

  void keepNonce(String nonce, Duration lifetime) {
    set("login", nonce, "; Max-Age=" + lifetime.toSeconds());
  }

  /** SameSite lets other ports and sibling hosts send our cookies, so changes check Origin. */
  void requireOwnPageForChanges() {
    boolean onlyReads =
        request.method().equals(HttpMethod.GET) || request.method().equals(HttpMethod.HEAD);
    if (!onlyReads && !origin.equalsIgnoreCase(request.getHeader(HttpHeaders.ORIGIN))) {
      throw new PermissionDenied("A cookie allows changes only from the pages of " + origin);
    }
  }

  boolean wasSentByAnotherPage() {
    String site = request.getHeader("Sec-Fetch-Site");
    return site != null && site.endsWith("-site");
  }

  private Optional<String> cookie(String name) {
    return request.headers().getAll(HttpHeaders.COOKIE).stream()
        .flatMap(header -> ServerCookieDecoder.LAX.decodeAll(header).stream())
        .filter(cookie -> cookie.name().equals(fullName(name)))
        .map(Cookie::value)
        .findFirst();
  }

  private void set(String name, String value, String lifetime) {
    String cookie =
        "%s=%s; Path=/; HttpOnly; SameSite=Lax%s%s"
            .formatted(fullName(name), value, isSecure() ? "; Secure" : "", lifetime);
    request.response().headers().add(HttpHeaders.SET_COOKIE, cookie);
  }

  /** With this prefix, no other host of our domain can plant the cookie. */
  private String fullName(String name) {
    return (isSecure() ? "__Host-" : "") + "turboprop-" + name;
  }

  private boolean isSecure() {
    return origin.startsWith("https:");
  }
}
