/** Chooses the Python that stands in for a task's image, or builds one from an ImageSpec. */
package turboprop.gateway.runners.process.python;
