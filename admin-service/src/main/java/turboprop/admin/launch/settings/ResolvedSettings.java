package turboprop.admin.launch.settings;

import java.util.List;
import turboprop.state.v1.Demand;
import turboprop.v1.ExplainExecutionResponse;
import turboprop.v1.RunSettings;

/**
 * What was chosen for one execution.
 *
 * @param route its project, domain, label and pool
 */
public record ResolvedSettings(
    RunSettings run, Demand route, List<ExplainExecutionResponse.Setting> explained) {}
