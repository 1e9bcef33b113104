/** The benchmark's workloads, and the clients and workers that need no third party's SDK. */
package turboprop.bench;
