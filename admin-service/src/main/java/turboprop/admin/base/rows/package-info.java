/**
 * What the record's writers and readers share: moving messages, times and whole batches in and out
 * of SQL rows, naming an execution in a statement, and which phases are final.
 */
package turboprop.admin.base.rows;
