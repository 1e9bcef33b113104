package turboprop.admin.launch.admission;

import java.time.Instant;
import java.util.Optional;
import turboprop.state.v1.Demand;

/**
 * An execution in the queue. Those with equal demands form a lane.
 *
 * @param key its project, domain and name
 * @param plan empty for a single task
 * @param lastFetched whether it is the last that was read of its lane, so more may wait behind it
 */
record WaitingExecution(
    long id,
    String key,
    Instant deadline,
    Demand demand,
    Optional<PlanName> plan,
    boolean lastFetched) {}
