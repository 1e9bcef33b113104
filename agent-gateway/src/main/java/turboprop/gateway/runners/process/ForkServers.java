package turboprop.gateway.runners.process;

import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.gateway.runners.process.python.Interpreter;

/** A fork server for each interpreter in use. The one used longest ago makes room for a new one. */
final class ForkServers implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  private final WorkDir workDir;
  private final int most;
  private final Map<Interpreter, ForkServer> byLastUse = new LinkedHashMap<>(16, 0.75f, true);
  private boolean closed;

  ForkServers(WorkDir workDir, int most) {
    this.workDir = workDir;
    this.most = most;
  }

  ForkServer of(Interpreter python) throws IOException {
    ForkServer server;
    List<ForkServer> surplus = List.of();
    synchronized (this) {
      if (closed) {
        throw new IOException("the gateway is stopping");
      }
      server = byLastUse.computeIfAbsent(python, key -> new ForkServer(key, workDir, TIMEOUT));
      if (byLastUse.size() > most) {
        surplus = List.of(byLastUse.values().iterator().next());
        byLastUse.values().removeAll(surplus);
      }
    }
    // Closing waits for a server that is starting, which must not hold up the others.
    surplus.forEach(ForkServer::close);
    return server;
  }

  @Override
  public synchronized void close() {
    closed = true;
    byLastUse.values().forEach(ForkServer::close);
  }
}
