/**
 * Keeps each configured agent's health, task types and rate limits, and runs the local connectors.
 * Each {@code Deployment} has its own thread, so a failing agent slows no other.
 */
package turboprop.gateway.runners.agent.deployment;
