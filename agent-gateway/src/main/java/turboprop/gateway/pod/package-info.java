/** What runners share about a task's pod: its manifest, and the program that runs in it. */
package turboprop.gateway.pod;
