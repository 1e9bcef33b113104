/**
 * The tokens with which eager tasks call admin, whichever server issues all other tokens.
 *
 * <p>Admin puts a key into an execution's settings at the launch, and Kafka carries those to the
 * gateway, which gives the key to eager tasks. A task exchanges it for a short-lived token whenever
 * it needs one. The API does not take the key itself, and both stop working when the execution
 * ends.
 */
package turboprop.admin.edge.tasktoken;
