package turboprop.admin.catalog.attribute;

import turboprop.admin.base.error.InvalidRequest;

/** What an attribute applies to. An empty domain or workflow stands for all of them. */
record AttributeScope(String project, String domain, String workflow) {
  private static final int MAX_NAME_LENGTH = 300;

  static AttributeScope ofProject(String project) {
    return new AttributeScope(project, "", "");
  }

  static AttributeScope ofDomain(String project, String domain) {
    require("domain", domain);
    return new AttributeScope(project, domain, "");
  }

  static AttributeScope ofWorkflow(String project, String domain, String workflow) {
    require("domain", domain);
    require("workflow", workflow);
    return new AttributeScope(project, domain, workflow);
  }

  /** The primary key of this scope's attribute of one type. */
  Object[] rowKey(int type) {
    return new Object[] {project, domain, workflow, type};
  }

  @Override
  public String toString() {
    if (!workflow.isEmpty()) {
      return "workflow " + project + "/" + domain + "/" + workflow;
    }
    return domain.isEmpty() ? "project " + project : "domain " + project + "/" + domain;
  }

  private static void require(String field, String value) {
    if (value.isEmpty() || value.length() > MAX_NAME_LENGTH) {
      throw new InvalidRequest(
          "%s must have from 1 to %d characters".formatted(field, MAX_NAME_LENGTH));
    }
  }
}
