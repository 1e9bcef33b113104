package turboprop.gateway.core.runner;

/** A share of a runner's capacity. */
@FunctionalInterface
public interface Slot {
  /** For work that does not count against any limit. */
  Slot NONE = () -> {};

  /** Only the first call counts. */
  void release();

  default Slot and(Slot other) {
    return () -> {
      release();
      other.release();
    };
  }
}
