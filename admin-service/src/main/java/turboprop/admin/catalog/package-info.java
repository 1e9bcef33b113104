/**
 * What users register: projects, tasks, workflows, launch plans with their schedules, and
 * attributes.
 */
package turboprop.admin.catalog;
