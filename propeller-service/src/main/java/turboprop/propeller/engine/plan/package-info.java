/**
 * A compiled workflow, indexed so that the engine finds anything in constant time. Everything here
 * is immutable and shared between executions. As pure as the engine.
 */
package turboprop.propeller.engine.plan;
