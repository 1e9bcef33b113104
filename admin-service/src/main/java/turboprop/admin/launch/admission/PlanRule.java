package turboprop.admin.launch.admission;

import java.util.Locale;
import turboprop.state.v1.PlanLimit;

/** How many executions of a launch plan may run at once, and what happens to one more. */
public record PlanRule(PlanName plan, int max, WhenFull whenFull) {
  public enum WhenFull {
    WAIT,
    SKIP;

    static WhenFull parse(String text) {
      return switch (text.toLowerCase(Locale.ROOT)) {
        case "wait" -> WAIT;
        case "skip" -> SKIP;
        default -> throw new IllegalArgumentException("must be wait or skip, got '" + text + "'");
      };
    }
  }

  public PlanLimit limit() {
    return PlanLimit.newBuilder()
        .setProject(plan.project())
        .setDomain(plan.domain())
        .setName(plan.name())
        .setMax(max)
        .build();
  }
}
