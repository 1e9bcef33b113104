/** Finds admin's address and the user's credentials as pyflyte does, and makes the calls. */
package turboprop.cli.connection;
