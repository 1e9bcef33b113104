/**
 * Decides what happens to each attempt of an execution. Uses the JDK, protobuf and the machine
 * vocabulary only: no Mutiny, CDI, Kafka or SQL, and no clock or randomness.
 */
package turboprop.gateway.core.attempt;
