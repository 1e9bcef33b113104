package turboprop.admin.catalog.project;

import flyteidl.admin.Project;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import turboprop.admin.base.error.InvalidRequest;

public final class ProjectRules {
  static final String ID_FORM = "up to 63 lower-case letters, digits and inner hyphens";

  private static final Pattern ID = Pattern.compile("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?");
  private static final int MAX_NAME_BYTES = 64;
  private static final int MAX_DESCRIPTION_LENGTH = 300;

  private ProjectRules() {}

  public static boolean isId(String text) {
    return ID.matcher(text).matches();
  }

  static void checkNew(Project project) {
    check(project);
    if (project.getName().isEmpty()) {
      throw refusal(project, "it needs a name");
    }
  }

  static void check(Project project) {
    if (!isId(project.getId())) {
      throw refusal(project, "its id must be " + ID_FORM);
    }
    if (project.getName().getBytes(StandardCharsets.UTF_8).length > MAX_NAME_BYTES) {
      throw refusal(project, "its name may have at most " + MAX_NAME_BYTES + " bytes");
    }
    if (project.getDescription().codePoints().count() > MAX_DESCRIPTION_LENGTH) {
      throw refusal(
          project, "its description may have at most " + MAX_DESCRIPTION_LENGTH + " characters");
    }
    if (project.getDomainsCount() > 0) {
      throw refusal(project, "domains are set in the server's configuration, not per project");
    }
    if (project.getState() == Project.ProjectState.UNRECOGNIZED) {
      throw refusal(project, project.getStateValue() + " is not a state");
    }
    LabelRules.check("project '%s'".formatted(project.getId()), project.getLabels());
  }

  private static InvalidRequest refusal(Project project, String reason) {
    return new InvalidRequest("Cannot save project '%s': %s".formatted(project.getId(), reason));
  }
}
