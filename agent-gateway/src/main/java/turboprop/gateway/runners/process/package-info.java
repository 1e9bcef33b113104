/**
 * Runs attempts as processes on the gateway's host. Each has a Python supervisor that outlives the
 * gateway, and a claim file through which the two talk. This package blocks, on threads of its own.
 */
package turboprop.gateway.runners.process;
