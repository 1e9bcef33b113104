/** The interface that runners implement, and the slot queue and event loop that they share. */
package turboprop.gateway.core.runner;
