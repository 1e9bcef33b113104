/** Refuses new executions, before they cost anything, when too many come or wait. It only reads. */
package turboprop.admin.launch.overload;
