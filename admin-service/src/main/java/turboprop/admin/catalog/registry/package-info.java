/**
 * Tasks, workflows and launch plans, with their names, descriptions and schedules. A version never
 * changes once it is registered. Owns their tables, and reaches them only through Hibernate
 * Reactive.
 */
package turboprop.admin.catalog.registry;
