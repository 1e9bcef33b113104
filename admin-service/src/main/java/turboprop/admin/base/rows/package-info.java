/** Runs plain SQL, and moves messages, times and batches in and out of rows. Owns no table. */
package turboprop.admin.base.rows;
