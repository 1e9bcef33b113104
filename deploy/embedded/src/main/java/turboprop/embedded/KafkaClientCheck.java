package turboprop.embedded;

import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.security.auth.AuthenticationContext;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder;

/**
 * Kafka makes one of these for each connection, to the broker and to the controller, and calls it
 * before it handles a request. If that throws, it closes the connection.
 *
 * <p>An authorizer would not do: it sees a request that the broker forwards to the controller as
 * coming over the broker's own connection.
 */
public final class KafkaClientCheck extends DefaultKafkaPrincipalBuilder {
  private boolean admitted;

  public KafkaClientCheck() {
    super(null, null);
  }

  @Override
  public KafkaPrincipal build(AuthenticationContext context) {
    admitted = admitted || KafkaNode.admitsCaller(context.clientAddress());
    if (!admitted) {
      throw new AuthenticationException("This client may not use the broker");
    }
    return KafkaPrincipal.ANONYMOUS;
  }
}
