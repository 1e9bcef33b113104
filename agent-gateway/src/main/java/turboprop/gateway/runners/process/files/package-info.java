/**
 * The gateway's work folder on this host: each attempt's claim file, log and notes, and built
 * images.
 */
package turboprop.gateway.runners.process.files;
