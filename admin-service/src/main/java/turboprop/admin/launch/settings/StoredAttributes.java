package turboprop.admin.launch.settings;

import flyteidl.admin.MatchableAttributesConfiguration;
import flyteidl.admin.MatchingAttributes;
import java.util.Comparator;
import java.util.List;

/** Stored matchable attributes, of any projects, domains and workflows. */
public record StoredAttributes(List<MatchableAttributesConfiguration> stored) {
  public StoredAttributes {
    stored = List.copyOf(stored);
  }

  /** Those of one kind that apply to the workflow there, the most specific first. */
  List<Choice<MatchingAttributes>> matching(
      MatchingAttributes.TargetCase kind, String project, String domain, String workflow) {
    return stored.stream()
        .filter(each -> each.getAttributes().getTargetCase() == kind)
        .filter(each -> each.getProject().equals(project))
        .filter(each -> each.getDomain().isEmpty() || each.getDomain().equals(domain))
        .filter(each -> each.getWorkflow().isEmpty() || each.getWorkflow().equals(workflow))
        .sorted(
            Comparator.comparing(
                    (MatchableAttributesConfiguration each) -> each.getWorkflow().isEmpty())
                .thenComparing(each -> each.getDomain().isEmpty()))
        .map(each -> new Choice<>(each.getAttributes(), "the attribute of " + scope(each)))
        .toList();
  }

  private static String scope(MatchableAttributesConfiguration stored) {
    if (stored.getDomain().isEmpty()) {
      return "project " + stored.getProject();
    }
    String domain = stored.getProject() + "/" + stored.getDomain();
    return stored.getWorkflow().isEmpty()
        ? domain
        : "workflow " + domain + "/" + stored.getWorkflow();
  }
}
