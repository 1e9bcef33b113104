package turboprop.gateway.core.runner;

import turboprop.state.v1.Placement;

/**
 * Room for one attempt.
 *
 * @param placement the router's choice, with whatever the runner needs to have stored as well
 */
public record Reservation(Placement placement, Slot slot) {}
