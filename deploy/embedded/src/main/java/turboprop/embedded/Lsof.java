package turboprop.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds a client's user on macOS. To an ordinary user, lsof shows only their own processes. */
final class Lsof implements PeerUsers.UserLookup {
  /** PATH often lacks this folder. */
  private static final Path ON_MACOS = Path.of("/usr/sbin/lsof");

  private static final int TIMEOUT_SECONDS = 20;
  private static final String END = "(\\[[\\p{XDigit}:.]+]|[\\d.]+):(\\d+)";
  private static final Pattern NAME = Pattern.compile("n" + END + "->" + END);

  /** Most connections are this process's own, and looking into one process is much quicker. */
  @Override
  public OptionalLong userOf(TcpConnection connection) throws IOException {
    String port = "-iTCP:" + connection.client().getPort();
    OptionalLong own = find(connection, run(port, "-a", "-p" + ProcessHandle.current().pid()));
    return own.isPresent() ? own : find(connection, run(port));
  }

  /** Each process has a line for its user, and then one for the name of each socket. */
  static OptionalLong find(TcpConnection connection, String listing) throws UnknownHostException {
    OptionalLong user = OptionalLong.empty();
    for (String line : listing.lines().toList()) {
      Matcher name = NAME.matcher(line);
      if (line.startsWith("p")) {
        user = OptionalLong.empty();
      } else if (line.matches("u\\d+")) {
        user = OptionalLong.of(Long.parseLong(line.substring(1)));
      } else if (name.matches()
          && address(name.group(1), name.group(2)).equals(connection.client())
          && address(name.group(3), name.group(4)).equals(connection.server())) {
        return user;
      }
    }
    return OptionalLong.empty();
  }

  /** macOS may write an IPv4-mapped address as {@code [::127.0.0.1]}. */
  private static InetSocketAddress address(String host, String port) throws UnknownHostException {
    return new InetSocketAddress(
        InetAddress.getByName(host.replaceAll("\\[::(\\d+\\.[\\d.]+)]", "$1")),
        Integer.parseInt(port));
  }

  private static String run(String... selection) throws IOException {
    String program = Files.isExecutable(ON_MACOS) ? ON_MACOS.toString() : "lsof";
    var command = new ArrayList<>(List.of(program, "-nPbw", "-Fpun"));
    command.addAll(List.of(selection));
    Process lsof =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    CompletableFuture.delayedExecutor(TIMEOUT_SECONDS, TimeUnit.SECONDS)
        .execute(lsof::destroyForcibly);
    lsof.getOutputStream().close();
    try (var listing = lsof.getInputStream()) {
      return new String(listing.readAllBytes(), UTF_8);
    }
  }
}
