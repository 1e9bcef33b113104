/**
 * The vocabulary of durable state machines. Uses the JDK and protobuf only: no Mutiny, CDI, Kafka
 * or SQL, and no clock or randomness. Engines depend on this package and on no other of the
 * runtime, which is what lets a simulator stand in for the runtime.
 */
package turboprop.runtime.machine;
