/** One class for each client command, and the options that they share. */
package turboprop.cli.command;
