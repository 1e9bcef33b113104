/** Admin's own gauges and spans. It only reads. */
package turboprop.admin.operate.telemetry;
