package turboprop.admin.history.notification;

import io.vertx.core.Future;

/** The mail server, or one webhook. */
interface NoticeReceiver {
  /** Fails with {@link Rejected} if another attempt would be of no use. */
  Future<Void> deliver(Notice notice);

  /** The receiver has said that it will never take this notice. */
  final class Rejected extends RuntimeException {

    Rejected(String message) {
      super(message);
    }
  }
}
