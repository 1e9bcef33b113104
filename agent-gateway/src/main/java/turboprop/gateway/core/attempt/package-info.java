/**
 * Decides what happens to each attempt of an execution. Uses only the JDK, protobuf and the state
 * machine API: no Mutiny, CDI, Kafka or SQL, and no clock or randomness.
 */
package turboprop.gateway.core.attempt;
