/** Transfers for a store that is a folder: admin itself serves the signed URLs. */
package turboprop.admin.dataproxy.local;
