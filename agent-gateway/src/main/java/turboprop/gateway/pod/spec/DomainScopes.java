package turboprop.gateway.pod.spec;

import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.List;
import java.util.stream.Stream;
import turboprop.runtime.config.Section;

/** Some projects' domains. Each is {@code PROJECT/DOMAIN}, where either part may be {@code *}. */
public record DomainScopes(List<String> scopes) {
  public static DomainScopes read(Section section, String key) {
    List<String> scopes = section.strings(key);
    for (String scope : scopes) {
      if (!scope.matches("(\\*|[^*/\\s]+)/(\\*|[^*/\\s]+)")) {
        throw section.invalid(
            key, "must list PROJECT/DOMAIN, either of which may be *, got '" + scope + "'");
      }
    }
    return new DomainScopes(scopes);
  }

  public boolean covers(WorkflowExecutionIdentifier execution) {
    String project = execution.getProject();
    String domain = execution.getDomain();
    return Stream.of(project + "/" + domain, project + "/*", "*/" + domain, "*/*")
        .anyMatch(scopes::contains);
  }
}
