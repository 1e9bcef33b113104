/** Writes text, tables and JSON. Removes control characters from text that a server sent. */
package turboprop.cli.output;
