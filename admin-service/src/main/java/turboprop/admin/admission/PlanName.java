package turboprop.admin.admission;

import flyteidl.core.Identifier;
import turboprop.state.v1.PlanLimit;

/** A launch plan, whatever its version. */
public record PlanName(String project, String domain, String name) {
  public static PlanName of(Identifier plan) {
    return new PlanName(plan.getProject(), plan.getDomain(), plan.getName());
  }

  static PlanName of(PlanLimit limit) {
    return new PlanName(limit.getProject(), limit.getDomain(), limit.getName());
  }

  @Override
  public String toString() {
    return project + "/" + domain + "/" + name;
  }
}
