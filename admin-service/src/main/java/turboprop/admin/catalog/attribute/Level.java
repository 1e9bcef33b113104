package turboprop.admin.catalog.attribute;

/** How widely an attribute applies, the most specific first. */
public enum Level {
  WORKFLOW,
  DOMAIN,
  PROJECT
}
