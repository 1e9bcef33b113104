package turboprop.runtime.topic;

import com.google.common.base.Throwables;
import java.util.Optional;
import javax.security.auth.login.LoginException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.PlatformSettings;

/** Says in one line why Kafka cannot be used at start-up, and which settings bear on it. */
final class KafkaStartupError {
  private KafkaStartupError() {}

  static ConfigException of(Throwable failure, PlatformSettings settings) {
    String kafka =
        "Cannot use Kafka at %s with %s"
            .formatted(settings.bootstrapServers(), settings.kafkaSecurity().protocol());
    Optional<String> noToken =
        settings.kafkaSecurity().tokenEndpoint().flatMap(url -> explainMissingToken(failure, url));
    return new ConfigException(kafka, noToken.orElseGet(() -> explain(failure)));
  }

  private static Optional<String> explainMissingToken(Throwable failure, String url) {
    return Throwables.getCausalChain(failure).stream()
        .filter(LoginException.class::isInstance)
        .findFirst()
        .map(
            refusal ->
                "%s gave no token (%s). Check turboprop.kafka.sasl"
                    .formatted(url, Throwables.getRootCause(refusal).getMessage()));
  }

  private static String explain(Throwable failure) {
    Throwable root = Throwables.getRootCause(failure);
    String cause = String.valueOf(root.getMessage()).replaceFirst("\\.$", "");
    if (failure instanceof SslAuthenticationException) {
      return "the TLS handshake failed (%s). Check turboprop.kafka.tls".formatted(cause);
    }
    if (failure instanceof AuthenticationException) {
      return cause + ". Check turboprop.kafka.sasl";
    }
    if (failure instanceof AuthorizationException) {
      return cause + ". Allow this user the topics and groups that begin with 'turboprop.'";
    }
    if (failure instanceof TimeoutException) {
      return "no broker answers (%s). Check the address, and whether it wants TLS or SASL"
          .formatted(cause);
    }
    return cause + ". Check turboprop.kafka";
  }
}
