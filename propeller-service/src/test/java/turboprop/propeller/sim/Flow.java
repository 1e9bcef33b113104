package turboprop.propeller.sim;

import java.util.List;
import java.util.Optional;

/** A workflow whose nodes come after those they depend on. Its output is that of the last. */
public record Flow(String name, List<Call> calls, boolean failsLate, Optional<Call> onFailure) {
  public static Flow of(String name, Call... calls) {
    return of(name, List.of(calls));
  }

  public static Flow of(String name, List<Call> calls) {
    return new Flow(name, calls, false, Optional.empty());
  }

  public Flow failingLate() {
    return new Flow(name, calls, true, onFailure);
  }

  public Flow handledBy(Call handler) {
    return new Flow(name, calls, failsLate, Optional.of(handler));
  }

  Call last() {
    return calls.get(calls.size() - 1);
  }
}
