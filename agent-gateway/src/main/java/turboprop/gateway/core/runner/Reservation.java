package turboprop.gateway.core.runner;

import turboprop.state.v1.Placement;

/** Room for one attempt. The placement is the router's, plus what the runner needs stored. */
public record Reservation(Placement placement, Slot slot) {}
