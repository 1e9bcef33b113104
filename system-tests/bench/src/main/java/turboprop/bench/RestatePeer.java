package turboprop.bench;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Restate's client: one request to the ingress per workflow, over kept-alive connections. */
public final class RestatePeer implements Driver.Engine {
  private static final String INGRESS = "http://127.0.0.1:" + Integer.getInteger("port");

  public static void main(String[] args) {
    System.setProperty("http.maxConnections", "128");
    System.setProperty("sun.net.http.retryPost", "false");
    Driver.run(new RestatePeer(), args);
  }

  @Override
  public int chain(String id, int from, int steps) throws IOException {
    return Integer.parseInt(invoke("Chain", id, from, steps));
  }

  @Override
  public int[] fanout(String id, int from, int steps) throws IOException {
    String array = invoke("Fanout", id, from, steps);
    return Arrays.stream(array.substring(1, array.length() - 1).split(","))
        .mapToInt(Integer::parseInt)
        .toArray();
  }

  private static String invoke(String workflow, String id, int from, int steps) throws IOException {
    URI uri = URI.create(INGRESS + "/" + workflow + "/" + id + "/run");
    HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
    http.setDoOutput(true);
    http.setRequestProperty("Content-Type", "application/json");
    http.setRequestProperty("Accept", "application/json");
    try (OutputStream out = http.getOutputStream()) {
      out.write(
          ("{\"from\":" + from + ",\"steps\":" + steps + "}").getBytes(StandardCharsets.UTF_8));
    }
    try (InputStream in = http.getInputStream()) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }
}
