/**
 * Tasks, workflows and launch plans, their names and their descriptions. A version never changes
 * once it is registered. Owns their tables, and adds and removes the rows of {@code schedules}.
 */
package turboprop.admin.catalog.registry;
