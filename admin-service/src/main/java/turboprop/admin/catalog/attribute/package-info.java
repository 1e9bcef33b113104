/**
 * Matchable attributes: settings stored per project, domain or workflow. Owns the table {@code
 * attributes}. What they mean, and so which values are sound, is for the launch path to say.
 */
package turboprop.admin.catalog.attribute;
