/** Serves the console's files from the class path. They hold no data, so they need no sign-in. */
package turboprop.admin.edge.console;
