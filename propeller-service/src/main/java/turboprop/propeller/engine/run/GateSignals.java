package turboprop.propeller.engine.run;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import turboprop.v1.SignalSet;

/** An execution's signals, and the gates that wait for them. Gates with one id share a value. */
public final class GateSignals {
  public static final String ROW_PREFIX = "signal/";

  private final Map<String, SignalSet> values = new HashMap<>();
  private final Map<String, Set<NodeRun>> gates = new HashMap<>();

  /** Keeps a signal's first value. Rows are named by number, since an id can be any text. */
  public void onSet(SignalSet signal, EngineContext ctx) {
    if (values.containsKey(signal.getSignalId())) {
      return;
    }
    ctx.put(ROW_PREFIX + values.size(), signal);
    restore(signal);
    Set<NodeRun> waiting = gates.remove(signal.getSignalId());
    if (waiting != null) {
      waiting.forEach(ctx::schedule);
    }
  }

  public void restore(SignalSet signal) {
    values.put(signal.getSignalId(), signal);
  }

  /** The signal's value. If it has none yet, the gate is advanced when it does. */
  public Optional<SignalSet> await(String signalId, NodeRun gate) {
    SignalSet value = values.get(signalId);
    if (value == null) {
      gates.computeIfAbsent(signalId, unused -> new LinkedHashSet<>()).add(gate);
    }
    return Optional.ofNullable(value);
  }

  public boolean isSet(String signalId) {
    return values.containsKey(signalId);
  }
}
