/**
 * Knows what state each cluster is in, from its heartbeats and from the operator's orders. Touches
 * the topic {@code cluster-status} and the table {@code cluster_orders}.
 */
package turboprop.admin.launch.cluster;
