/** The partition runtime's tables in PostgreSQL: all their SQL, and the values stored in them. */
package turboprop.runtime.partition.store;
