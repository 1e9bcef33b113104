package turboprop.runtime.host;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;

/** Which connections this process's port serves. Without a rule it serves all. */
public final class ClientRule {
  public interface Check {
    /** What to tell the client, if it is refused. It blocks, so ask once for each connection. */
    Optional<String> refusal(InetSocketAddress client, InetSocketAddress server) throws IOException;
  }

  private static volatile Optional<Check> check = Optional.empty();

  private ClientRule() {}

  public static Optional<Check> current() {
    return check;
  }

  /** Must come before the services start. */
  public static void set(Check rule) {
    check = Optional.of(rule);
  }
}
