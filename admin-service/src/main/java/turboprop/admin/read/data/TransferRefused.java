package turboprop.admin.read.data;

import io.netty.handler.codec.http.HttpResponseStatus;

/** A transfer that is turned down, with the status and the reason that its client gets. */
final class TransferRefused extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int status;

  TransferRefused(HttpResponseStatus status, String reason) {
    super(reason);
    this.status = status.code();
  }

  int status() {
    return status;
  }
}
