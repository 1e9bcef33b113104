/** Reads the gateway's settings and constructs its runners. Only this package knows them all. */
package turboprop.gateway.wiring;
