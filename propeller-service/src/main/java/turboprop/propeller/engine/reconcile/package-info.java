/** Answers admin's status checks, and handles records or commits that have been lost. */
package turboprop.propeller.engine.reconcile;
