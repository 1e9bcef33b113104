package turboprop.admin.launch.admission;

import java.time.Instant;
import java.util.Optional;
import turboprop.state.v1.Demand;

/**
 * An execution in the queue. Those with equal demands form a lane.
 *
 * @param key its project, domain and name
 * @param plan empty for a single task
 * @param lastInSight its lane may go on behind it, unread
 */
record Waiter(
    long id,
    String key,
    Instant deadline,
    Demand demand,
    Optional<PlanName> plan,
    boolean lastInSight) {}
