/** What users register: projects, tasks, workflows, launch plans, schedules and attributes. */
package turboprop.admin.catalog;
