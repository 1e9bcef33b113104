package turboprop.gateway.wiring;

import static java.util.stream.Collectors.toSet;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Set;
import turboprop.gateway.core.attempt.ExecutionAttempts;
import turboprop.gateway.runners.pod.LiveAttempts;
import turboprop.gateway.runners.pod.LiveAttempts.Address;
import turboprop.runtime.partition.store.StoredRows;
import turboprop.runtime.partition.store.StoredRows.RowName;

/** An attempt is live for exactly as long as it has a row. */
record StoredAttempts(StoredRows rows) implements LiveAttempts {
  @Override
  public Uni<Set<Address>> among(List<Address> attempts) {
    return rows.existing(attempts.stream().map(StoredAttempts::row).toList())
        .map(found -> attempts.stream().filter(each -> found.contains(row(each))).collect(toSet()));
  }

  /** A warm pod's name is random, so a row that holds it is about that pod. */
  @Override
  public Uni<Set<String>> podsInUse(List<String> names) {
    return rows.mentioned(ExecutionAttempts.ATTEMPT_ROW, names);
  }

  private static RowName row(Address address) {
    return new RowName(address.execution(), ExecutionAttempts.ATTEMPT_ROW + address.attempt());
  }
}
