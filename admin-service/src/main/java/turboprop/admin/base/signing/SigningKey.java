package turboprop.admin.base.signing;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The key lives in the database, so a URL holds on every replica and across restarts. */
@Singleton
public final class SigningKey {
  private static final int KEY_BYTES = 32;
  private static final String KEEP_FIRST =
      """
      insert into admin.signing_key as stored (secret) values ($1)
      on conflict (only_row) do update set secret = stored.secret
      returning secret
      """;

  private final Pool pool;
  private volatile @Nullable HashFunction mac;

  SigningKey(@ReactiveDataSource("admin") Pool pool) {
    this.pool = pool;
  }

  void load(@Observes StartupEvent start) {
    byte[] candidate = new byte[KEY_BYTES];
    new SecureRandom().nextBytes(candidate);
    var rows =
        pool.preparedQuery(KEEP_FIRST)
            .execute(Tuple.of(Buffer.buffer(candidate)))
            .await()
            .atMost(Duration.ofMinutes(1));
    mac = Hashing.hmacSha256(rows.iterator().next().getBuffer(0).getBytes());
  }

  /** A key of 32 bytes for another purpose. No URL's signature is made from such a text. */
  public byte[] derive(String purpose) {
    return mac().hashString("key for " + purpose, StandardCharsets.UTF_8).asBytes();
  }

  public HashFunction mac() {
    return Objects.requireNonNull(mac, "Requests are served only after start-up");
  }
}
