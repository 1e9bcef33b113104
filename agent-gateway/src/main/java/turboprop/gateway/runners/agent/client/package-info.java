/** The gRPC client of one agent: its address, the requests, and what each reply means. */
package turboprop.gateway.runners.agent.client;
