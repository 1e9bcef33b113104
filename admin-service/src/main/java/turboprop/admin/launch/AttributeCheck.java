package turboprop.admin.launch;

import flyteidl.admin.MatchingAttributes;

/** Refuses an attribute that no launch could honour. */
public interface AttributeCheck {
  void check(String project, String domain, MatchingAttributes attributes);
}
