package turboprop.gateway.service;

import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import turboprop.gateway.runner.Run;

/** A run whose template may still be loading. Calls reach it in order, once it exists. */
final class LateRun implements Run {
  private CompletionStage<Run> run;

  LateRun(CompletionStage<Run> run) {
    this.run = run;
  }

  @Override
  public void stop() {
    then(Run::stop);
  }

  @Override
  public void detach() {
    then(Run::detach);
  }

  @Override
  public void release() {
    then(Run::release);
  }

  private synchronized void then(Consumer<Run> call) {
    run = run.whenComplete((found, never) -> call.accept(found));
  }
}
