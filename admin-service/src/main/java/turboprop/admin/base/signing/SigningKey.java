package turboprop.admin.base.signing;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import io.quarkus.runtime.StartupEvent;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import jakarta.interceptor.Interceptor;
import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.orm.HibernateSessions;

/** The key lives in the database, so a URL holds on every replica and across restarts. */
@Singleton
public final class SigningKey implements DerivedKeys {
  private static final int KEY_BYTES = 32;

  private final HibernateSessions sessions;
  private volatile @Nullable HashFunction mac;

  SigningKey(HibernateSessions sessions) {
    this.sessions = sessions;
  }

  /** It runs before the consumers and schedules start, since a launch needs the key. */
  void load(@Observes @Priority(Interceptor.Priority.PLATFORM_BEFORE + 2) StartupEvent start) {
    byte[] candidate = new byte[KEY_BYTES];
    new SecureRandom().nextBytes(candidate);
    String keepFirst = "insert into admin.signing_key (secret) values ($1) on conflict do nothing";
    SigningKeyRow stored =
        sessions
            .write(
                session ->
                    HibernateSessions.change(session, keepFirst, (Object) candidate)
                        .chain(() -> session.get(SigningKeyRow.class, true)))
            .await()
            .atMost(Duration.ofMinutes(1));
    mac = Hashing.hmacSha256(stored.secret);
  }

  /** No URL's signature is made from such a text. */
  @Override
  public byte[] derive(String purpose) {
    return mac().hashString("key for " + purpose, StandardCharsets.UTF_8).asBytes();
  }

  public HashFunction mac() {
    return Objects.requireNonNull(mac, "Requests are served only after start-up");
  }
}
