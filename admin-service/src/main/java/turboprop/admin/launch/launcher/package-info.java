/**
 * Starts and stops executions. One path serves launch plans, single tasks, schedules, children,
 * relaunch and recovery: gather what is stored, decide in pure code, commit once.
 */
package turboprop.admin.launch.launcher;
