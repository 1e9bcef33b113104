/**
 * The task cache that all clusters share, and its leases. Works inside the transaction that records
 * transitions. The rules are in {@code CacheDecider}, which is pure.
 */
package turboprop.admin.history.cache;
