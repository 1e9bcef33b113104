package turboprop.propeller.sim;

import turboprop.propeller.engine.run.EngineRules;
import turboprop.propeller.shell.EngineSettings;
import turboprop.runtime.config.Configuration;

/** The engine's default rules, and variations of them. */
public final class Tuning {
  public static final EngineRules DEFAULT = configured("{}");

  private Tuning() {}

  /** From one line of {@code turboprop.engine}, as an operator would write it. */
  public static EngineRules configured(String setting) {
    return of("turboprop:\n  engine:\n    " + setting + "\n");
  }

  /** From a whole file. */
  public static EngineRules of(String yaml) {
    return EngineSettings.read(Configuration.parse("test.yaml", yaml)).rules();
  }

  /** Small windows and slices put commits, and so restarts, between any two steps. */
  public static EngineRules paced(int launchWindow, int slice) {
    EngineRules usual = DEFAULT;
    return new EngineRules(
        usual.systemRetries(),
        usual.ignoreRetryCause(),
        usual.echoDelay(),
        launchWindow,
        slice,
        usual.maxNesting(),
        usual.maxNodes(),
        usual.maxMapElements(),
        usual.maxMapOutputBytes(),
        usual.compiler(),
        usual.maxTaskOutputBytes(),
        usual.nodes());
  }
}
