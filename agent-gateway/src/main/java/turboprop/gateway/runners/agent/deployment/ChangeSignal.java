package turboprop.gateway.runners.agent.deployment;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/** Lets attempts wait for news of deployments. Any thread may use it. */
final class ChangeSignal {
  private final Set<Runnable> checks = ConcurrentHashMap.newKeySet();

  /** Completes once the condition holds or the time is up. */
  Uni<Void> until(BooleanSupplier condition, Duration patience) {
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
        .after(patience)
        .recoverWithUni(Uni.createFrom().voidItem());
  }

  void announce() {
    checks.forEach(Runnable::run);
  }
}
