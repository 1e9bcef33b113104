/**
 * Connects the attempt machine to Kafka, the router and the runners. It holds no rule about what
 * happens to an attempt.
 */
package turboprop.gateway.core.service;
