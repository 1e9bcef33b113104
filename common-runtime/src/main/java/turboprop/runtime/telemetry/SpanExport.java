package turboprop.runtime.telemetry;

import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.TraceFlags;
import io.opentelemetry.api.trace.TraceState;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.trace.IdGenerator;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.SpanLimits;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.export.BatchSpanProcessor;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Sends spans by OTLP over HTTP. Only this class touches OpenTelemetry's SDK, which is therefore
 * not loaded while tracing is off. Not thread-safe.
 */
final class SpanExport {
  private static final int QUEUED_SPANS = 16_384;
  private static final int ATTRIBUTE_CHARACTERS = 512;

  private final String instance;
  private final SpanProcessor processor;
  private final Map<String, Tracer> byService = new HashMap<>();
  private final NextIds next = new NextIds();

  SpanExport(String url, String instance) {
    this.instance = instance;
    processor =
        BatchSpanProcessor.builder(OtlpHttpSpanExporter.builder().setEndpoint(url).build())
            .setMaxQueueSize(QUEUED_SPANS)
            .setScheduleDelay(Duration.ofSeconds(1))
            .build();
  }

  void send(FinishedSpan finished) {
    String uid = finished.execution.getUid();
    next.trace = TraceIds.trace(uid);
    next.span = TraceIds.span(uid, finished.part);
    SpanBuilder builder =
        byService
            .computeIfAbsent(finished.service, this::tracer)
            .spanBuilder(finished.name)
            .setStartTimestamp(finished.start);
    if (finished.part.equals(FinishedSpan.EXECUTION)) {
      builder.setNoParent();
    } else {
      Span parent = Span.wrap(context(next.trace, TraceIds.span(uid, finished.parent)));
      builder.setParent(Context.root().with(parent));
    }
    finished.attributes.forEach(builder::setAttribute);
    finished.link.ifPresent(link -> builder.addLink(context(link.traceId(), link.spanId())));
    Span span = builder.startSpan();
    finished.error.ifPresent(code -> span.setStatus(StatusCode.ERROR, code));
    span.end(finished.end);
  }

  void close(Duration timeout) {
    processor.shutdown().join(timeout.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** One tracer for each service name, because the sandbox runs three services in one process. */
  private Tracer tracer(String service) {
    return SdkTracerProvider.builder()
        .setResource(
            Resource.getDefault().toBuilder()
                .put("service.name", "turboprop-" + service)
                .put("service.instance.id", instance)
                .build())
        .setSpanLimits(
            SpanLimits.builder().setMaxAttributeValueLength(ATTRIBUTE_CHARACTERS).build())
        .setIdGenerator(next)
        .addSpanProcessor(processor)
        .build()
        .get("turboprop");
  }

  private static SpanContext context(String trace, String span) {
    return SpanContext.create(trace, span, TraceFlags.getSampled(), TraceState.getDefault());
  }

  /** The SDK has no other way to give a span a chosen id. */
  private static final class NextIds implements IdGenerator {
    String trace = "";
    String span = "";

    @Override
    public String generateTraceId() {
      return trace;
    }

    @Override
    public String generateSpanId() {
      return span;
    }
  }
}
