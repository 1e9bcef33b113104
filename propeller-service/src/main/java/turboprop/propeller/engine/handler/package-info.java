/** One handler for each kind of work, listed in {@code NodeHandlers}, and their helpers. */
package turboprop.propeller.engine.handler;
