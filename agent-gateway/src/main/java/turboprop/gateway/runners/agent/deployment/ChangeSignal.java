package turboprop.gateway.runners.agent.deployment;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/** Lets attempts wait for a change in an agent's health. Any thread may use it. */
final class ChangeSignal {
  private final Set<Runnable> checks = ConcurrentHashMap.newKeySet();

  /** Completes once the condition holds or the time is up. */
  Uni<Void> until(BooleanSupplier condition, Duration timeout) {
    return Uni.createFrom()
        .<Void>emitter(
            waiter -> {
              Runnable check =
                  () -> {
                    if (condition.getAsBoolean()) {
                      waiter.complete(null);
                    }
                  };
              checks.add(check);
              waiter.onTermination(() -> checks.remove(check));
              check.run();
            })
        .ifNoItem()
        .after(timeout)
        .recoverWithUni(Uni.createFrom().voidItem());
  }

  void announce() {
    checks.forEach(Runnable::run);
  }
}
