package turboprop.admin.read.data;

import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.List;

/** Refuses an upload or download, with the HTTP status and message for the client. */
final class TransferRefused extends RuntimeException {
  private final int status;

  TransferRefused(HttpResponseStatus status, String reason) {
    super(reason);
    this.status = status.code();
  }

  /** Throws unless the content's MD5 equals every promised one. All are in hex. */
  static void unlessAsPromised(String md5, List<String> promisedMd5s) {
    for (String promised : promisedMd5s) {
      if (!promised.equals(md5)) {
        throw new TransferRefused(
            HttpResponseStatus.BAD_REQUEST,
            "The content's MD5 is %s, not %s".formatted(md5, promised));
      }
    }
  }

  static TransferRefused otherContent() {
    return new TransferRefused(
        HttpResponseStatus.CONFLICT, "Other content was already uploaded to this path");
  }

  int status() {
    return status;
  }
}
