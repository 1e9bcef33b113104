/**
 * Starts and stops executions. Launch plans, single tasks, schedules, children, relaunch and
 * recovery all take one path: read what is stored, decide in pure code, commit once.
 */
package turboprop.admin.launch.launcher;
