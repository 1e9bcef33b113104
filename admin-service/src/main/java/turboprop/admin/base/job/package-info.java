/** Runs background work regularly, and on demand. */
package turboprop.admin.base.job;
