package turboprop.embedded;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** Linux's list of TCP sockets, which names the user who made each. */
final class SocketTable implements PeerUsers.UserLookup {
  /** Java and gRPC reach an IPv4 address from an IPv6 socket, so most clients are in the first. */
  private static final List<Path> TABLES =
      List.of(Path.of("/proc/net/tcp6"), Path.of("/proc/net/tcp"));

  /** The kernel hands a table out in pieces, and can skip a row if others go in between. */
  private static final int READINGS = 3;

  /** Established, and the two states of a client that has finished sending. */
  private static final Set<String> CONNECTED = Set.of("01", "04", "05");

  private static final int OWN_END = 1;
  private static final int OTHER_END = 2;
  private static final int STATE = 3;
  private static final int USER = 7;
  private static final int INODE = 9;

  /**
   * The client's end of a connection. Finding it ends the search, so clients that have given up do
   * not slow a busy server further.
   *
   * @param user empty if its process has closed it, since it may then show user 0 whoever made it
   */
  record ClientSocket(OptionalLong user) {}

  @Override
  public OptionalLong userOf(TcpConnection connection) throws IOException {
    List<Path> tables = TABLES.stream().filter(Files::exists).toList();
    for (int reading = 0; reading < READINGS; reading++) {
      for (Path table : tables) {
        try (BufferedReader rows = Files.newBufferedReader(table, US_ASCII)) {
          Optional<ClientSocket> found = find(connection, rows);
          if (found.isPresent()) {
            return found.get().user();
          }
        }
      }
    }
    return OptionalLong.empty();
  }

  static Optional<ClientSocket> find(TcpConnection connection, BufferedReader rows)
      throws IOException {
    String port = ":%04X ".formatted(connection.client().getPort());
    Optional<ClientSocket> closed = Optional.empty();
    for (String row = rows.readLine(); row != null; row = rows.readLine()) {
      if (!row.contains(port)) {
        continue;
      }
      String[] fields = row.strip().split(" +");
      if (address(fields[OWN_END]).equals(connection.client())
          && address(fields[OTHER_END]).equals(connection.server())) {
        if (CONNECTED.contains(fields[STATE]) && !fields[INODE].equals("0")) {
          return Optional.of(new ClientSocket(OptionalLong.of(Long.parseLong(fields[USER]))));
        }
        closed = Optional.of(new ClientSocket(OptionalLong.empty()));
      }
    }
    return closed;
  }

  /** The host is in 32-bit words of the machine's byte order. Java unwraps an IPv4-mapped one. */
  private static InetSocketAddress address(String text) throws UnknownHostException {
    int colon = text.indexOf(':');
    ByteBuffer host = ByteBuffer.allocate(colon / 2).order(ByteOrder.nativeOrder());
    for (int word = 0; word < colon; word += 8) {
      host.putInt(Integer.parseUnsignedInt(text, word, word + 8, 16));
    }
    return new InetSocketAddress(
        InetAddress.getByAddress(host.array()), Integer.parseInt(text.substring(colon + 1), 16));
  }
}
