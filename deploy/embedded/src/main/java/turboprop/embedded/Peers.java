package turboprop.embedded;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Asks the system which user is at the client's end of a connection within this machine. */
public final class Peers {
  /** One way to ask. */
  interface Source {
    OptionalLong userOf(Connection connection) throws IOException;
  }

  private final Source source;
  private final long self;

  private Peers(Source source, long self) {
    this.source = source;
    this.self = self;
  }

  /** Empty if the system cannot tell. */
  public static Optional<Peers> ofThisSystem() {
    return Stream.<Source>of(new SocketTable(), new Lsof())
        .flatMap(source -> through(source).stream())
        .findFirst();
  }

  /** A source counts only if it finds a connection from this process to itself. */
  static Optional<Peers> through(Source source) {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (var server = new ServerSocket(0, 1, loopback);
        var client = new Socket(loopback, server.getLocalPort())) {
      var own =
          new Connection(
              new InetSocketAddress(loopback, client.getLocalPort()),
              new InetSocketAddress(loopback, server.getLocalPort()));
      return source.userOf(own).stream().mapToObj(self -> new Peers(source, self)).findFirst();
    } catch (IOException unavailable) {
      return Optional.empty();
    }
  }

  /** The id of this process's user. */
  public long self() {
    return self;
  }

  /**
   * Blocks for some milliseconds. Empty if no process that this one may see holds the client's end.
   */
  public OptionalLong userOf(Connection connection) throws IOException {
    return source.userOf(connection);
  }
}
