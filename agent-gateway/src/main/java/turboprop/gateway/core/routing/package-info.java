/**
 * Chooses what runs a task. {@code Routes} is the rule, a pure function of the settings and of what
 * agents have listed; {@code TaskRouter} adds the waiting.
 */
package turboprop.gateway.core.routing;
