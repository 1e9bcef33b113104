/**
 * Runs the real engine against stand-ins for the runtime, admin and the gateway, on one thread and
 * a virtual clock. The stand-ins check the engine's guarantees as they go, so every test that uses
 * a {@link turboprop.propeller.sim.World} checks them all.
 */
package turboprop.propeller.sim;
