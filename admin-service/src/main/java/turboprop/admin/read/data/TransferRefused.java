package turboprop.admin.read.data;

import io.netty.handler.codec.http.HttpResponseStatus;

/** Refuses an upload or download, with the HTTP status and message for the client. */
final class TransferRefused extends RuntimeException {
  private final int status;

  TransferRefused(HttpResponseStatus status, String reason) {
    super(reason);
    this.status = status.code();
  }

  int status() {
    return status;
  }
}
