/**
 * What the gateway does for every attempt, whatever runs it. Nothing here knows a particular
 * runner.
 */
package turboprop.gateway.core;
