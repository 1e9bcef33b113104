/**
 * An execution as a tree of runs, and what all kinds of run share: stages, inputs, caching, slots,
 * retries, stopping and reports. It calls the handlers only through {@code NodeHandler}.
 */
package turboprop.propeller.engine.run;
