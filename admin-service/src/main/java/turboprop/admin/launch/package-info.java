/** Starts and stops executions, and decides with which settings, where and when they run. */
package turboprop.admin.launch;
