/** One package for each way to run an attempt. A runner uses the core, and no other runner. */
package turboprop.gateway.runners;
