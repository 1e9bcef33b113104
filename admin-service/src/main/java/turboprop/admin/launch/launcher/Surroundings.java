package turboprop.admin.launch.launcher;

import java.util.Map;
import turboprop.admin.launch.placement.Availability;
import turboprop.admin.launch.settings.Attributes;

/** What can change between two launches of the same thing. */
record Surroundings(
    Map<String, String> projectLabels, Attributes attributes, Availability availability) {}
