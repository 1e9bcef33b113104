package turboprop.propeller.engine;

import java.util.List;
import turboprop.v1.ExecutionAccepted;

/** What an execution may do with other projects' things. Where sign-in is off, that is all. */
record Reach(boolean isLimited, String home, List<String> viewable) {
  private static final String EVERY_PROJECT = "*";

  static Reach of(ExecutionAccepted accepted) {
    return new Reach(
        accepted.hasAccess(),
        accepted.getInfo().getRef().getId().getProject(),
        accepted.getAccess().getViewableProjectsList());
  }

  boolean mayView(String project) {
    return mayWrite(project) || viewable.contains(project) || viewable.contains(EVERY_PROJECT);
  }

  /** No role elsewhere helps: any launcher of the home project may have written what runs here. */
  boolean mayWrite(String project) {
    return !isLimited || project.equals(home);
  }
}
