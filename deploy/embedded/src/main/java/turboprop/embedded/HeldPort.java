package turboprop.embedded;

import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_REUSEPORT;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/**
 * Keeps a port while its server is down. Another user who listened there could otherwise feed
 * commands to the clients that keep calling it. Linux lets only the same user share a held port;
 * elsewhere nothing is held, because the holder might be handed the listener's connections.
 */
record HeldPort(SocketChannel holder) implements AutoCloseable {
  private static final boolean CAN_HOLD = "Linux".equals(System.getProperty("os.name"));

  static HeldPort of(int port) throws IOException {
    SocketChannel holder = SocketChannel.open();
    try {
      if (CAN_HOLD) {
        // SO_REUSEADDR is on only for the bind, because of the last server's closed connections.
        holder.setOption(SO_REUSEADDR, true).setOption(SO_REUSEPORT, true);
        holder.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        holder.setOption(SO_REUSEADDR, false);
      }
      return new HeldPort(holder);
    } catch (IOException e) {
      holder.close();
      throw e;
    }
  }

  /** Listens on a held port, without blocking. A buffer size of -1 leaves it to the system. */
  static ServerSocketChannel listen(InetSocketAddress address, int backlog, int receiveBuffer)
      throws IOException {
    ServerSocketChannel listener = ServerSocketChannel.open();
    try {
      listener.configureBlocking(false);
      if (CAN_HOLD) {
        listener.setOption(SO_REUSEPORT, true);
      }
      if (receiveBuffer > 0) {
        listener.setOption(SO_RCVBUF, receiveBuffer);
      }
      return listener.bind(address, backlog);
    } catch (IOException e) {
      listener.close();
      throw e;
    }
  }

  @Override
  public void close() {
    try {
      holder.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
