/**
 * Chooses what runs a task, and names no runner. {@code RoutingRules} is a pure function of the
 * settings, the runners' plugins and the agents' listings. {@code TaskRouter} adds the waiting.
 */
package turboprop.gateway.core.routing;
