/**
 * Runs attempts on Flyte agents, as an async job that is polled or as one sync call. The state of
 * each belongs to the thread of its {@code Deployment}.
 */
package turboprop.gateway.runners.agent;
