package turboprop.embedded;

import java.net.InetSocketAddress;

/** The two ends of a TCP connection that a server on this machine has accepted. */
public record TcpConnection(InetSocketAddress client, InetSocketAddress server) {}
