/** Checks the identifiers in requests, and spells them out for messages. */
package turboprop.admin.base.name;
