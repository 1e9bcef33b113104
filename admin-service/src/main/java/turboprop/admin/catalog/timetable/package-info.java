/**
 * When a schedule ticks. Pure: no clock and no storage.
 *
 * <p>cron-utils 9.2.1 cannot replace {@code Cron}. It refuses expressions that stored schedules may
 * have, such as the weekdays {@code sun-tue} or a step of 24 hours. It also drops a tick whose time
 * is skipped when clocks go forward, where Turboprop promises to tick at the end of the gap.
 */
package turboprop.admin.catalog.timetable;
