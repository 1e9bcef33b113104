package turboprop.propeller.sim;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** What a node does. Each takes an integer {@code x} and gives an integer {@code o}. */
public sealed interface Op {
  enum Cache {
    OFF,
    ON,
    SERIALIZED
  }

  /**
   * @param hangs how many attempts never end by themselves
   * @param flakes how many attempts after those fail recoverably
   * @param fatalDivisor it fails for good on multiples of this; 0 for never
   */
  record Task(String name, int hangs, int flakes, int fatalDivisor, Cache cache) implements Op {
    public Task(String name) {
      this(name, 0, 0, 0, Cache.OFF);
    }

    public Task hanging(int attempts) {
      return new Task(name, attempts, flakes, fatalDivisor, cache);
    }

    public Task flaky(int attempts) {
      return new Task(name, hangs, attempts, fatalDivisor, cache);
    }

    public Task fatalOnMultiplesOf(int divisor) {
      return new Task(name, hangs, flakes, divisor, cache);
    }

    public Task fatal() {
      return fatalOnMultiplesOf(1);
    }

    public Task cached(Cache mode) {
      return new Task(name, hangs, flakes, fatalDivisor, mode);
    }

    public long apply(long x) {
      return Math.floorMod(31 * x + name.hashCode(), 1000L);
    }

    boolean isFatalOn(long x) {
      return fatalDivisor > 0 && x % fatalDivisor == 0;
    }
  }

  record Echo() implements Op {}

  /** A task that folds these values into one, in which their order counts. */
  record Fold(List<Ref> values) implements Op {}

  /** It has no output. */
  record Sleep(Duration duration) implements Op {}

  record Signal(String id, Optional<Long> answer) implements Op {}

  record Approve(String id, boolean answer) implements Op {}

  /** Without an arm for large values, it fails on them. */
  record Branch(long threshold, Call small, Optional<Call> large) implements Op {}

  record Sub(Flow flow) implements Op {}

  record Child(Flow flow) implements Op {}

  record Dynamic(Task body, LongFunction<Flow> graph) implements Op {}

  /** Its output is a list, which only a {@link Fold} can take. */
  record MapOver(Call element, List<Ref> values, float ratio, int parallelism, Style style)
      implements Op {
    public enum Style {
      /** An array node over something with the element's own types. */
      REFERENCE,
      /** An array node over a task that takes and gives lists. */
      PYTHON,
      LEGACY
    }
  }
}
