package turboprop.embedded;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Asks the system which user owns a local connection. {@code self} is this process's user id. */
public record PeerUsers(UserLookup lookup, long self) {
  /** One way to ask the operating system. */
  public interface UserLookup {
    OptionalLong userOf(TcpConnection connection) throws IOException;
  }

  /** Empty if the system cannot tell. */
  public static Optional<PeerUsers> ofThisSystem() {
    return Stream.<UserLookup>of(new SocketTable(), new Lsof())
        .flatMap(lookup -> through(lookup).stream())
        .findFirst();
  }

  /** A lookup is used only if it finds a connection from this process to itself. */
  static Optional<PeerUsers> through(UserLookup lookup) {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (var server = new ServerSocket(0, 1, loopback);
        var client = new Socket(loopback, server.getLocalPort())) {
      var own =
          new TcpConnection(
              new InetSocketAddress(loopback, client.getLocalPort()),
              new InetSocketAddress(loopback, server.getLocalPort()));
      return lookup.userOf(own).stream().mapToObj(self -> new PeerUsers(lookup, self)).findFirst();
    } catch (IOException unavailable) {
      return Optional.empty();
    }
  }

  /** Blocks for milliseconds. Empty if no process visible to this one holds the client's end. */
  public OptionalLong userOf(TcpConnection connection) throws IOException {
    return lookup.userOf(connection);
  }
}
