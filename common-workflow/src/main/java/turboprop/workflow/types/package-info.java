/** Which types and values fit where. Knows nothing of graphs. */
package turboprop.workflow.types;
