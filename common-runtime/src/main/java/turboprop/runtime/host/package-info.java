/**
 * What the services, and the sandbox that runs them in its own process, tell each other about the
 * machine. A service that runs by itself is told nothing. Uses only the JDK.
 */
package turboprop.runtime.host;
