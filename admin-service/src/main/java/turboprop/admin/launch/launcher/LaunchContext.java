package turboprop.admin.launch.launcher;

import java.util.Map;
import turboprop.admin.launch.placement.Availability;
import turboprop.admin.launch.settings.StoredAttributes;

/** What a launch depends on that can change between two launches of the same plan. */
record LaunchContext(
    Map<String, String> projectLabels, StoredAttributes attributes, Availability availability) {}
