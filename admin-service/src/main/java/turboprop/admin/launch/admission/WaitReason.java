package turboprop.admin.launch.admission;

import java.util.function.Predicate;
import turboprop.state.v1.Demand;

/**
 * What keeps an execution from starting.
 *
 * @param waitingFor completes "Waiting for ..."
 * @param holdsUp whether another demand queues for the same thing
 */
record WaitReason(String waitingFor, Predicate<Demand> holdsUp) {}
