/**
 * Creates the threads that Quarkus and Vert.x do not manage. Most code needs none of its own.
 *
 * <p>Work gets a pool of its own from {@link turboprop.runtime.thread.Threads} for one of two
 * reasons. Either it calls something that can hang, such as a network volume or Kubernetes' API
 * server, and on Quarkus's shared worker pool it would take the threads that health checks and all
 * other work need. Or it has state that is confined to one thread and so needs no locks.
 */
package turboprop.runtime.thread;
