package turboprop.sandbox.up;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.util.Optional;
import javax.net.ssl.HttpsURLConnection;
import turboprop.cli.connection.TrustedCertificates;
import turboprop.runtime.config.PlatformSettings;

/** Asks this process's own port whether the services are ready. */
final class ReadinessProbe {
  private static final int TIMEOUT_MILLIS = 10_000;

  private final URI uri;
  private final Optional<TrustedCertificates> ownCertificate;

  ReadinessProbe(PlatformSettings platform, Optional<Path> certificate) {
    String host = platform.httpHost().replaceAll("[\\[\\]]", "");
    String address =
        switch (host) {
          case "0.0.0.0", "::" -> "localhost";
          default -> host.contains(":") ? "[" + host + "]" : host;
        };
    String scheme = certificate.isPresent() ? "https" : "http";
    uri = URI.create("%s://%s:%d/healthcheck".formatted(scheme, address, platform.httpPort()));
    ownCertificate = certificate.map(TrustedCertificates::in);
  }

  boolean passes() {
    try {
      var connection = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
      connection.setConnectTimeout(TIMEOUT_MILLIS);
      connection.setReadTimeout(TIMEOUT_MILLIS);
      if (connection instanceof HttpsURLConnection secure) {
        // Only our own certificate is trusted, and it need not name the address that we listen on.
        secure.setSSLSocketFactory(ownCertificate.orElseThrow().context().getSocketFactory());
        secure.setHostnameVerifier((name, session) -> true);
      }
      try {
        return connection.getResponseCode() == HttpURLConnection.HTTP_OK;
      } finally {
        connection.disconnect();
      }
    } catch (IOException notYet) {
      return false;
    }
  }
}
