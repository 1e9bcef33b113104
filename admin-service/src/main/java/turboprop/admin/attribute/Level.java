package turboprop.admin.attribute;

/** How widely an attribute applies, the most specific first. */
public enum Level {
  WORKFLOW,
  DOMAIN,
  PROJECT
}
