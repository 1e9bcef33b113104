package turboprop.runtime.partition.offset;

import io.smallrye.mutiny.Uni;
import java.util.function.Consumer;

/** Gives access to the Kafka consumer that feeds a partition host. */
public interface PollingThread extends ReadPositions.Rewind {
  /** Runs work between two polls, on the one thread that may use the consumer. */
  Uni<Void> run(Consumer<org.apache.kafka.clients.consumer.Consumer<String, byte[]>> work);
}
