package turboprop.propeller.engine;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import turboprop.v1.SignalSet;

/** An execution's signals, and the gates that wait for them. Gates with one id share a value. */
final class Signals {
  static final String ROW_PREFIX = "signal/";

  private final Map<String, SignalSet> values = new HashMap<>();
  private final Map<String, Set<Run>> gates = new HashMap<>();

  /** The first value stands. Rows are numbered, since an id can be any text. */
  void onSet(SignalSet signal, Turn turn) {
    if (values.containsKey(signal.getSignalId())) {
      return;
    }
    turn.put(ROW_PREFIX + values.size(), signal);
    restore(signal);
    Set<Run> waiting = gates.remove(signal.getSignalId());
    if (waiting != null) {
      waiting.forEach(turn::schedule);
    }
  }

  void restore(SignalSet signal) {
    values.put(signal.getSignalId(), signal);
  }

  /** The signal's value. If it has none yet, the gate is advanced when it does. */
  Optional<SignalSet> await(String signalId, Run gate) {
    SignalSet value = values.get(signalId);
    if (value == null) {
      gates.computeIfAbsent(signalId, unused -> new LinkedHashSet<>()).add(gate);
    }
    return Optional.ofNullable(value);
  }

  boolean isSet(String signalId) {
    return values.containsKey(signalId);
  }

  void clear() {
    values.clear();
    gates.clear();
  }
}
