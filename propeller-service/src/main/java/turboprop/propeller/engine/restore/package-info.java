/** Rebuilds an execution from its stored rows. It reads blobs, so it runs on a worker thread. */
package turboprop.propeller.engine.restore;
