package turboprop.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PeerUsersTest {
  private static final TcpConnection SAMPLE =
      new TcpConnection(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), 0xC350),
          new InetSocketAddress(InetAddress.getLoopbackAddress(), 0x7580));

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"table", "lsof"})
  void findsTheUserOfAClientUntilItCloses(String way) throws IOException {
    var found = PeerUsers.through(way.equals("table") ? new SocketTable() : new Lsof());
    assumeTrue(found.isPresent(), "this system lacks it");
    PeerUsers users = found.orElseThrow();
    assertThat(users.self()).isEqualTo((int) Files.getAttribute(folder, "unix:uid"));

    try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      TcpConnection connection;
      try (var client = new Socket(server.getInetAddress(), server.getLocalPort())) {
        connection =
            new TcpConnection(
                (InetSocketAddress) client.getLocalSocketAddress(),
                (InetSocketAddress) client.getRemoteSocketAddress());
        assertThat(users.userOf(connection)).hasValue(users.self());
      }
      assertThat(users.userOf(connection)).isEmpty();
    }
  }

  @Test
  void aSourceThatCannotSeeThisProcessIsNotUsed() {
    assertThat(PeerUsers.through(connection -> OptionalLong.empty())).isEmpty();
  }

  @Test
  void onlyTheClientsOwnOpenSocketCountsInTheTable() throws IOException {
    String others =
        row("0100007F:7580", "0100007F:C350", "01", 1, 11) // the server's end
            + row("0200007F:C350", "0100007F:7580", "01", 2, 12) // another host
            + row("0100007F:C350", "0100007F:7581", "01", 3, 13) // to another port
            + row("0100007F:C350", "0100007F:7580", "02", 4, 14) // not connected
            + row("0100007F:C350", "0100007F:7580", "05", 0, 0); // closed
    String mapped = "0000000000000000FFFF00000100007F";

    assertThat(inTable(others)).isEmpty();
    assertThat(inTable(others + row("0100007F:C350", "0100007F:7580", "01", 1000, 15)))
        .hasValue(1000);
    assertThat(inTable(others + row(mapped + ":C350", mapped + ":7580", "05", 4_000_000_000L, 15)))
        .hasValue(4_000_000_000L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "[::127.0.0.1]", "[::ffff:127.0.0.1]"})
  void readsEachWayInWhichLsofWritesLoopback(String host) throws IOException {
    String server = "p7\nu501\nf5\nn%1$s:30080->%1$s:50000\nf6\nn*:50000\n".formatted(host);
    String client = "p8\nu502\nf3\nn%1$s:50000->%1$s:30080\n".formatted(host);

    assertThat(Lsof.find(SAMPLE, server)).isEmpty();
    assertThat(Lsof.find(SAMPLE, server + client)).hasValue(502);
  }

  private static OptionalLong inTable(String rows) throws IOException {
    return SocketTable.find(SAMPLE, new BufferedReader(new StringReader(rows)))
        .map(SocketTable.ClientSocket::user)
        .orElse(OptionalLong.empty());
  }

  private static String row(String own, String other, String state, long user, int inode) {
    return "   0: %s %s %s 00000000:00000000 00:00000000 00000000 %5d        0 %d 1 0 20 4\n"
        .formatted(own, other, state, user, inode);
  }
}
