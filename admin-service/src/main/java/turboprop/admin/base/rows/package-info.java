/**
 * Runs plain SQL, and moves messages, times and whole batches in and out of its rows. It owns no
 * table.
 */
package turboprop.admin.base.rows;
