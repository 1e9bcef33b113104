/** Connects the attempt machine to Kafka, the router and the runners. It decides nothing itself. */
package turboprop.gateway.core.service;
