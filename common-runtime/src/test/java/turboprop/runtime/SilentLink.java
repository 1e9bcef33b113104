package turboprop.runtime;

import io.vertx.core.Vertx;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A relay whose connections can go silent: nothing passes, and neither end hears of a close. */
public final class SilentLink {
  private final Set<NetSocket> passing = ConcurrentHashMap.newKeySet();
  private final AtomicInteger open = new AtomicInteger();
  private final NetClient client;
  private final NetServer server;
  private volatile boolean silencesNewConnections;

  /** It ends with Vert.x. */
  public SilentLink(Vertx vertx, int target) {
    client = vertx.createNetClient();
    server =
        vertx
            .createNetServer()
            .connectHandler(
                near -> {
                  near.pause();
                  client.connect(target, "127.0.0.1").onSuccess(far -> relay(near, far));
                })
            .listen(0, "127.0.0.1")
            .toCompletionStage()
            .toCompletableFuture()
            .join();
  }

  public int port() {
    return server.actualPort();
  }

  /** The connections that their client has not closed. */
  public int open() {
    return open.get();
  }

  public void silenceOpenConnections() {
    passing.clear();
  }

  public void silenceEverything() {
    silencesNewConnections = true;
    passing.clear();
  }

  public void passNewConnections() {
    silencesNewConnections = false;
  }

  private void relay(NetSocket near, NetSocket far) {
    open.incrementAndGet();
    if (!silencesNewConnections) {
      passing.add(near);
    }
    near.handler(bytes -> pass(near, () -> far.write(bytes)));
    far.handler(bytes -> pass(near, () -> near.write(bytes)));
    near.closeHandler(
        closed -> {
          open.decrementAndGet();
          pass(near, far::close);
        });
    far.closeHandler(closed -> pass(near, near::close));
    near.resume();
  }

  private void pass(NetSocket near, Runnable step) {
    if (passing.contains(near)) {
      step.run();
    }
  }
}
