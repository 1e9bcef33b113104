package turboprop.gateway.core.service;

import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import turboprop.gateway.core.runner.AttemptRun;

/** A run whose template may still be loading. Calls reach it in order, once it exists. */
final class DeferredRun implements AttemptRun {
  private CompletionStage<AttemptRun> run;

  DeferredRun(CompletionStage<AttemptRun> run) {
    this.run = run;
  }

  @Override
  public void stop() {
    then(AttemptRun::stop);
  }

  @Override
  public void detach() {
    then(AttemptRun::detach);
  }

  @Override
  public void release() {
    then(AttemptRun::release);
  }

  private synchronized void then(Consumer<AttemptRun> call) {
    run = run.whenComplete((found, never) -> call.accept(found));
  }
}
