/**
 * Projects and domains. Owns the table {@code projects}, which is plain SQL because every launch
 * reads it in its one query.
 */
package turboprop.admin.catalog.project;
