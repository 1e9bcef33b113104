/**
 * What the sandbox, which runs the services in its own process, tells them about the machine. For a
 * service that runs by itself nothing here is ever set. Uses only the JDK.
 */
package turboprop.runtime.host;
