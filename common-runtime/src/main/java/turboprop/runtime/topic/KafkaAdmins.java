package turboprop.runtime.topic;

import io.smallrye.common.annotation.Identifier;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.jspecify.annotations.Nullable;

/** Opens admin clients with the channels' address and credentials. */
@Singleton
class KafkaAdmins {
  private final Map<String, Object> properties;
  private @Nullable Admin shared;

  KafkaAdmins(@Identifier("default-kafka-broker") Map<String, Object> broker) {
    properties = new HashMap<>(broker);
    properties.put(AdminClientConfig.ENABLE_METRICS_PUSH_CONFIG, false);
  }

  Admin open() {
    return Admin.create(properties);
  }

  /** One that stays open until the service stops. */
  synchronized Admin shared() {
    if (shared == null) {
      shared = open();
    }
    return shared;
  }

  @PreDestroy
  synchronized void close() {
    if (shared != null) {
      shared.close(Duration.ZERO);
    }
  }
}
