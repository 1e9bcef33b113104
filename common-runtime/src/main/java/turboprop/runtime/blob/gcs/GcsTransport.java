package turboprop.runtime.blob.gcs;

import static java.util.concurrent.TimeUnit.SECONDS;
import static turboprop.runtime.blob.bucket.BucketStore.MAX_CONNECTIONS;
import static turboprop.runtime.blob.bucket.BucketStore.MAX_IDLE;
import static turboprop.runtime.blob.bucket.BucketStore.TIMEOUT;

import com.google.api.client.http.HttpTransport;
import com.google.api.client.http.apache.v2.ApacheHttpTransport;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.http.HttpClientConnection;
import org.apache.http.HttpConnectionMetrics;
import org.apache.http.HttpException;
import org.apache.http.HttpRequest;
import org.apache.http.HttpResponse;
import org.apache.http.protocol.HttpContext;
import org.apache.http.protocol.HttpRequestExecutor;
import turboprop.runtime.thread.Threads;

/**
 * The connections of Google's client. A socket's timeout covers only reading, so this also closes a
 * connection that stops taking a request.
 */
final class GcsTransport {
  private static final ScheduledExecutorService TIMER = Threads.scheduler("gcs-timeouts", 1);

  /** A call may need a connection for its token, beside its own. */
  static final HttpTransport SHARED =
      new ApacheHttpTransport(
          ApacheHttpTransport.newDefaultHttpClientBuilder()
              .setMaxConnTotal(2 * MAX_CONNECTIONS)
              .setMaxConnPerRoute(2 * MAX_CONNECTIONS)
              .setKeepAliveStrategy((response, context) -> MAX_IDLE.toMillis())
              .disableContentCompression()
              .disableCookieManagement()
              .setRequestExecutor(new TimedSender())
              .build());

  private GcsTransport() {}

  private static final class TimedSender extends HttpRequestExecutor {
    @Override
    protected HttpResponse doSendRequest(
        HttpRequest request, HttpClientConnection connection, HttpContext context)
        throws IOException, HttpException {
      var watch = new SendWatch(connection);
      var timer = TIMER.scheduleWithFixedDelay(watch::check, 1, 1, SECONDS);
      try {
        return super.doSendRequest(request, connection, context);
      } catch (IOException e) {
        throw watch.hasTimedOut ? new SocketTimeoutException("Write timed out") : e;
      } finally {
        timer.cancel(false);
      }
    }
  }

  private static final class SendWatch {
    private final HttpClientConnection connection;
    private final HttpConnectionMetrics metrics;
    private long sent;
    private long movedAt = System.nanoTime();
    private volatile boolean hasTimedOut;

    SendWatch(HttpClientConnection connection) {
      this.connection = connection;
      this.metrics = connection.getMetrics();
    }

    void check() {
      if (metrics.getSentBytesCount() != sent) {
        sent = metrics.getSentBytesCount();
        movedAt = System.nanoTime();
      } else if (System.nanoTime() - movedAt >= TIMEOUT.toNanos()) {
        hasTimedOut = true;
        try {
          connection.shutdown();
        } catch (IOException e) {
          // The sender fails either way.
        }
      }
    }
  }
}
