/** Launches the ticks of the schedules that the catalog keeps. */
package turboprop.admin.launch.schedule;
