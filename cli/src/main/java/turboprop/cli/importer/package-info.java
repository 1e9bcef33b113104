/**
 * The {@code import} command, which copies a catalog between backends through Flyte's API. It never
 * changes the source and keeps no state: a repeated run compares both sides to see what is left.
 */
package turboprop.cli.importer;
