/**
 * Chooses the Python that stands in for a task's image, and builds one from an ImageSpec if needed.
 */
package turboprop.gateway.runners.process.python;
