/**
 * Code about a task's pod that belongs to no runner: its manifest, and the program that runs in it.
 */
package turboprop.gateway.pod;
