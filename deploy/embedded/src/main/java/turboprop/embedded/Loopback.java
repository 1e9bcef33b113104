package turboprop.embedded;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Finds ports on the loopback interface. */
public final class Loopback {
  public static final String HOST = "127.0.0.1";

  // Below the range from which the kernel numbers outgoing connections, any of which could
  // otherwise take a port between our choosing it and a server binding it.
  private static final int FIRST_PORT = 20_000;
  private static final int END_PORT = 30_000;
  private static final int TRIES = 1_000;
  private static final Set<Integer> HANDED_OUT = ConcurrentHashMap.newKeySet();

  private Loopback() {}

  /** A port that is free now and that this JVM has not been given before. */
  public static int freePort() {
    return ThreadLocalRandom.current()
        .ints(TRIES, FIRST_PORT, END_PORT)
        .filter(port -> isFree(port) && HANDED_OUT.add(port))
        .findFirst()
        .orElseThrow(() -> new StartFailure("Cannot find a free port on " + HOST));
  }

  public static boolean isFree(int port) {
    try (var socket = new ServerSocket()) {
      socket.setReuseAddress(true);
      socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      return true;
    } catch (IOException taken) {
      return false;
    }
  }

  /** The port recorded in {@code file} if it is free, else a new one, which is then recorded. */
  static int rememberedPort(Path file) {
    try {
      String recorded = Files.exists(file) ? Files.readString(file).strip() : "";
      if (recorded.matches("[1-5]\\d{4}") && isFree(Integer.parseInt(recorded))) {
        HANDED_OUT.add(Integer.parseInt(recorded));
        return Integer.parseInt(recorded);
      }
      int port = freePort();
      Files.writeString(file, port + "\n");
      return port;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
