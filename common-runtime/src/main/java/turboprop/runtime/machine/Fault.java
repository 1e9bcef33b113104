package turboprop.runtime.machine;

import java.util.Optional;

/** A decision that threw, and its event, which is empty for a timer or a takeover. */
public record Fault<E>(Optional<E> event, String cause) {}
