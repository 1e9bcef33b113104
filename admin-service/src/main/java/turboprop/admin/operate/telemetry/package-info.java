/** The gauges of admin's queue, outbox and clusters. */
package turboprop.admin.operate.telemetry;
