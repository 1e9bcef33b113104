package turboprop.admin.launch.launcher;

import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.NotificationList;
import flyteidl.core.LiteralMap;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.launch.admission.PlanRule;
import turboprop.state.v1.Launch;

/**
 * An execution with every choice made but that of its cluster.
 *
 * @param inputs with defaults and fixed inputs
 * @param skipAt the limit at which the launch is refused rather than made to wait
 */
record LaunchDraft(
    Launch launch,
    ExecutionSpec spec,
    NotificationList notifications,
    LiteralMap inputs,
    Map<String, String> tags,
    Optional<PlanRule> skipAt) {}
