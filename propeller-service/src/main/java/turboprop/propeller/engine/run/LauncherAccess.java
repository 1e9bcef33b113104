package turboprop.propeller.engine.run;

import java.util.List;
import turboprop.v1.ExecutionAccepted;

/** Which projects an execution may read and write. With sign-in off, it may use them all. */
public record LauncherAccess(ExecutionAccepted accepted) {
  private static final String EVERY_PROJECT = "*";

  String home() {
    return accepted.getInfo().getRef().getId().getProject();
  }

  public boolean mayView(String project) {
    List<String> viewable = accepted.getAccess().getViewableProjectsList();
    return mayWrite(project) || viewable.contains(project) || viewable.contains(EVERY_PROJECT);
  }

  /**
   * Only the home project is writable, whatever roles the launcher has elsewhere, because any
   * launcher in the home project may have written the code that runs here.
   */
  boolean mayWrite(String project) {
    return !accepted.hasAccess() || project.equals(home());
  }
}
