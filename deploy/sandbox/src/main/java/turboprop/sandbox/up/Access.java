package turboprop.sandbox.up;

import static turboprop.sandbox.up.SandboxSettings.ALLOW_OTHER_USERS;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import turboprop.embedded.Connection;
import turboprop.embedded.Peers;
import turboprop.runtime.host.ClientRule;

/**
 * Serves only the user who started the sandbox, and root, who could become that user anyway. A
 * client whose user cannot be found is refused.
 */
final class Access {
  private static final long ROOT = 0;
  private static final int MAX_NOTICES = 16;

  /** Empty if everybody is served. */
  private final Optional<Peers> peers;

  private final Consumer<String> say;
  private final Set<Long> noticed = new HashSet<>();

  private Access(Optional<Peers> peers, Consumer<String> say) {
    this.peers = peers;
    this.say = say;
  }

  static Access of(SandboxSettings settings, Consumer<String> say) {
    if (settings.allowOtherUsers()) {
      return new Access(Optional.empty(), say);
    }
    Optional<Peers> peers = Peers.ofThisSystem();
    if (peers.isEmpty()) {
      say.accept(
          "warning: This system cannot tell which user connects (it has neither /proc/net/tcp nor"
              + " lsof), so any user of this machine can run code as you");
    }
    return new Access(peers, say);
  }

  /** Holds the port of the API to the same rule as Kafka's. */
  void guardApi() {
    if (peers.isPresent()) {
      ClientRule.set(this::refusal);
    }
  }

  /** Kafka's protocol has no place for a reason, so the owner is told, once for each user. */
  boolean admitsToKafka(Connection connection) {
    if (peers.isEmpty()) {
      return true;
    }
    try {
      OptionalLong user = peers.get().userOf(connection);
      if (serves(user)) {
        return true;
      }
      user.ifPresent(this::notice);
      return false;
    } catch (IOException cannotTell) {
      return false;
    }
  }

  private Optional<String> refusal(InetSocketAddress client, InetSocketAddress server)
      throws IOException {
    return serves(peers.orElseThrow().userOf(new Connection(client, server)))
        ? Optional.empty()
        : Optional.of(
            "This sandbox serves only the user who started it. Start your own on another port, or"
                + " ask its owner to set "
                + ALLOW_OTHER_USERS);
  }

  private boolean serves(OptionalLong user) {
    return user.stream().anyMatch(id -> id == ROOT || id == peers.orElseThrow().self());
  }

  private synchronized void notice(long user) {
    if (noticed.size() < MAX_NOTICES && noticed.add(user)) {
      say.accept(
          "Kafka refused a client of user %d. To serve other users, set %s"
              .formatted(user, ALLOW_OTHER_USERS));
    }
  }
}
