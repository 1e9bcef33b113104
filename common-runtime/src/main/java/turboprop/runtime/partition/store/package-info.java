/**
 * The partition runtime's tables in PostgreSQL: all of their SQL, and the values that are stored in
 * them.
 */
package turboprop.runtime.partition.store;
