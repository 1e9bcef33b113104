/**
 * Log fields, traces and gauges for operators. Nothing here stores anything, and no failure here
 * affects an execution.
 *
 * <p>Spans go out through OpenTelemetry's own SDK and OTLP exporter, without Quarkus's extension.
 * The extension can take derived ids, through an {@code IdGenerator} bean, and explicit times. But
 * its source (3.33) shows two things that it cannot do:
 *
 * <ul>
 *   <li>It builds one SDK with one resource, so a process has one {@code service.name}. The sandbox
 *       is one process, and reports its spans under the names of three services.
 *   <li>It cannot stay unloaded while tracing is off. {@code quarkus.otel.enabled} is fixed at
 *       build time, and with {@code quarkus.otel.sdk.disabled} it still sets up OpenTelemetry's
 *       context storage at every start.
 * </ul>
 */
package turboprop.runtime.telemetry;
