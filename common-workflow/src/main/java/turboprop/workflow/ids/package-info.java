/** Names that are derived, so that doing something twice names the same thing. */
package turboprop.workflow.ids;
