/** Moves protobuf messages, times and whole batches in and out of SQL rows. */
package turboprop.admin.rows;
