/**
 * Launches the ticks of active launch plans. Moves the rows of {@code schedules} along, which the
 * catalog adds and removes, and starts executions only through the one launch path.
 */
package turboprop.admin.launch.schedule;
