/**
 * Runs attempts on Flyte agents, and knows which agent serves what.
 *
 * <p>Each {@code Deployment} has one thread that owns its connection, its timers and its jobs, so a
 * sick agent can use up only its own share. The rules ({@code Health}, {@code Listing}, {@code
 * Verdicts}, {@code Requests}, {@code Pace}) do no I/O and read no clock.
 *
 * <p>{@code LocalConnectors} is the one deployment whose process the gateway itself runs.
 */
package turboprop.gateway.runners.agent;
