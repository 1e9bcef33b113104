/** Deadlines for the connections to the API server. It knows HTTP, and nothing of pods. */
package turboprop.gateway.runners.pod.http;
