/** Projects and domains. Owns the table {@code projects}, and depends on no other feature. */
package turboprop.admin.catalog.project;
