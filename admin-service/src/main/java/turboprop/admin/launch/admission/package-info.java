/**
 * Decides when an execution starts: limits, and the queue of those that wait for room. {@link
 * turboprop.admin.launch.admission.AdmissionQueue} and its queries do the I/O, and the rest is
 * pure.
 */
package turboprop.admin.launch.admission;
