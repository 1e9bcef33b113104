/**
 * Decides which cluster an execution runs on. Uses the JDK, protobuf and the configuration only: no
 * Mutiny, CDI, Kafka or SQL, and no clock or randomness.
 */
package turboprop.admin.launch.placement;
