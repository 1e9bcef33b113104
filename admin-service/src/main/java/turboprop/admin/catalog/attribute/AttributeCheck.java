package turboprop.admin.catalog.attribute;

import flyteidl.admin.MatchingAttributes;

/** A bean that refuses an attribute which no launch could honour. */
public interface AttributeCheck {
  /** Throws an InvalidRequest. The domain is empty for an attribute of a whole project. */
  void check(String project, String domain, MatchingAttributes attributes);
}
