/** The gateway's work folder: each attempt's claim file, log and notes, and built images. */
package turboprop.gateway.runners.process.files;
