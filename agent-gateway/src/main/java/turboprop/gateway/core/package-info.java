/** What the gateway does for every attempt. Nothing here knows a particular runner. */
package turboprop.gateway.core;
