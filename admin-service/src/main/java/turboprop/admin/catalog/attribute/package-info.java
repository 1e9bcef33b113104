/**
 * Matchable attributes: settings stored for a project, domain or workflow. Owns the table {@code
 * attributes}, which is plain SQL because every launch reads it in its one query.
 */
package turboprop.admin.catalog.attribute;
