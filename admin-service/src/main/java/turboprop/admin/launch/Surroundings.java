package turboprop.admin.launch;

import java.util.Map;
import turboprop.admin.launch.settings.Attributes;
import turboprop.admin.placement.Availability;

/** What can change between two launches of the same thing. */
record Surroundings(
    Map<String, String> projectLabels, Attributes attributes, Availability availability) {}
