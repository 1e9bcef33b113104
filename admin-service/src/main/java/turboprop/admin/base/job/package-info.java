/**
 * Runs background work at intervals and on demand. Quarkus's scheduler keeps the time. It looks at
 * the wall clock once a second, so no interval is shorter than that, and setting the clock back
 * delays the next runs. It can neither start a job on demand nor time one out, which {@link
 * BackgroundJob} adds.
 */
package turboprop.admin.base.job;
