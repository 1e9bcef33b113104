package turboprop.admin.launch.admission;

import flyteidl.core.Identifier;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import turboprop.state.v1.PlanLimit;

/** A launch plan, whatever its version. */
public record PlanName(String project, String domain, String name) {
  public static PlanName of(Identifier plan) {
    return new PlanName(plan.getProject(), plan.getDomain(), plan.getName());
  }

  static PlanName of(PlanLimit limit) {
    return new PlanName(limit.getProject(), limit.getDomain(), limit.getName());
  }

  /** A hash of a name, as {@link #toString} gives it, for use in a stored demand. */
  public static long digest(String name) {
    return UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8)).getMostSignificantBits();
  }

  @Override
  public String toString() {
    return project + "/" + domain + "/" + name;
  }
}
