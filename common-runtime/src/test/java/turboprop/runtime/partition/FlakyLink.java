package turboprop.runtime.partition;

import io.vertx.core.Vertx;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetSocket;
import java.util.concurrent.atomic.AtomicInteger;

/** A relay to PostgreSQL that can go down, or lose the answer to a commit that went through. */
final class FlakyLink implements AutoCloseable {
  final AtomicInteger answersToLose = new AtomicInteger();
  volatile boolean down;

  private final NetClient client;
  private final NetServer server;

  FlakyLink(Vertx vertx, int target) {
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

  int port() {
    return server.actualPort();
  }

  private void relay(NetSocket near, NetSocket far) {
    boolean[] committing = {false};
    near.handler(
        request -> {
          // Only a commit carries offsets, which are JSON.
          committing[0] |= request.toString().contains("{\"in-");
          if (down) {
            near.close();
          } else {
            far.write(request);
          }
        });
    far.handler(
        answer -> {
          if (committing[0] && answersToLose.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
            near.close();
          } else {
            committing[0] = false;
            near.write(answer);
          }
        });
    near.closeHandler(closed -> far.close());
    far.closeHandler(closed -> near.close());
    near.resume();
  }

  @Override
  public void close() {
    server.close();
    client.close();
  }
}
