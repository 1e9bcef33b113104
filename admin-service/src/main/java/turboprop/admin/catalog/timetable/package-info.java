/** When a schedule ticks. Pure: no clock and no storage. */
package turboprop.admin.catalog.timetable;
