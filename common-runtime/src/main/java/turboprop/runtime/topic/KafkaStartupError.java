package turboprop.runtime.topic;

import com.google.common.base.Throwables;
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
    return new ConfigException(kafka, explain(failure));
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
