/** Derives ids from their context, so that work that is repeated gets the same id. */
package turboprop.workflow.ids;
