package turboprop.runtime.topic;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.reactive.messaging.kafka.KafkaClientService;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.reactive.messaging.Outgoing;
import turboprop.runtime.telemetry.PublishListener;

/**
 * The one Kafka producer of this JVM. SmallRye configures, starts and closes it. Records reach it
 * through {@link Publisher} and not as messages, because a channel carries on past a failed send.
 */
@Singleton
public class OutgoingChannel {
  private static final String NAME = "turboprop-out";

  @Outgoing(NAME)
  public Multi<byte[]> keepOpen() {
    return Multi.createFrom().nothing();
  }

  @Produces
  @Singleton
  static Publisher publisher(KafkaClientService clients, PublishListener published) {
    return new Publisher(
        work ->
            Uni.createFrom()
                .deferred(() -> clients.<String, byte[]>getProducer(NAME).runOnSendingThread(work)),
        published::acknowledged);
  }
}
