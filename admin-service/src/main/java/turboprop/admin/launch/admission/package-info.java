/**
 * Decides when an execution starts: the limits, and the queue of those that wait. {@link
 * turboprop.admin.launch.admission.AdmissionQueue} and its reader do the I/O, and the rules are
 * pure.
 */
package turboprop.admin.launch.admission;
