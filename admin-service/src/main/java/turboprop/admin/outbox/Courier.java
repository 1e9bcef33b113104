package turboprop.admin.outbox;

import java.util.List;
import turboprop.state.v1.Outgoing;

/** Gets committed outbox rows to Kafka, and then out of the table. */
interface Courier {
  void deliver(long row, List<Outgoing> records);
}
