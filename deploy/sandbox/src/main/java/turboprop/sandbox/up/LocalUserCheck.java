package turboprop.sandbox.up;

import static turboprop.sandbox.up.SandboxSettings.ALLOW_OTHER_USERS;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import turboprop.embedded.PeerUsers;
import turboprop.embedded.TcpConnection;
import turboprop.runtime.host.ClientRule;

/**
 * Serves only the user who started the sandbox, and root, who could become that user anyway. A
 * client whose user cannot be found is refused.
 */
final class LocalUserCheck {
  private static final long ROOT = 0;
  private static final int MAX_NOTICES = 16;

  /** Empty if everybody is served. */
  private final Optional<PeerUsers> users;

  private final Consumer<String> say;
  private final Set<Long> reported = new HashSet<>();

  LocalUserCheck(SandboxSettings settings, Consumer<String> say) {
    this.say = say;
    this.users = settings.allowOtherUsers() ? Optional.empty() : PeerUsers.ofThisSystem();
    if (users.isEmpty() && !settings.allowOtherUsers()) {
      say.accept(
          "warning: This system cannot tell which user connects (it has neither /proc/net/tcp nor"
              + " lsof), so any user of this machine can run code as you");
    }
  }

  /** Applies this check to the API's port too. */
  void guardApi() {
    if (users.isPresent()) {
      ClientRule.set(this::refusal);
    }
  }

  /** Kafka cannot tell a client why it is refused, so the sandbox prints that, once per user. */
  boolean admitsToKafka(TcpConnection connection) {
    if (users.isEmpty()) {
      return true;
    }
    try {
      OptionalLong user = users.get().userOf(connection);
      if (serves(user)) {
        return true;
      }
      user.ifPresent(this::reportRefusal);
      return false;
    } catch (IOException cannotTell) {
      return false;
    }
  }

  private Optional<String> refusal(InetSocketAddress client, InetSocketAddress server)
      throws IOException {
    return serves(users.orElseThrow().userOf(new TcpConnection(client, server)))
        ? Optional.empty()
        : Optional.of(
            "This sandbox serves only the user who started it. Start your own on another port, or"
                + " ask its owner to set "
                + ALLOW_OTHER_USERS);
  }

  private boolean serves(OptionalLong user) {
    return user.stream().anyMatch(id -> id == ROOT || id == users.orElseThrow().self());
  }

  private synchronized void reportRefusal(long user) {
    if (reported.size() < MAX_NOTICES && reported.add(user)) {
      say.accept(
          "Kafka refused a client of user %d. To serve other users, set %s"
              .formatted(user, ALLOW_OTHER_USERS));
    }
  }
}
