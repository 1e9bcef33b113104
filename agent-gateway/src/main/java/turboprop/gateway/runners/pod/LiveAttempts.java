package turboprop.gateway.runners.pod;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Set;

/** What all replicas of the gateway have committed. */
public interface LiveAttempts {
  /** An attempt, by {@code Records.entity} of its execution and {@code Records.name} of its id. */
  record Address(String execution, String attempt) {}

  /** Those of the attempts that have been recorded and have not ended. */
  Uni<Set<Address>> among(List<Address> attempts);

  /** Those of the warm pods, by name, that such an attempt is placed in. */
  Uni<Set<String>> podsInUse(List<String> names);
}
