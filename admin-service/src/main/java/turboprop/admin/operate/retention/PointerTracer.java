package turboprop.admin.operate.retention;

import com.google.protobuf.ByteString;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.function.Consumer;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobStore;

/** Finds all that a value points to, through the stored messages that it names. It blocks. */
final class PointerTracer {
  static final int WINDOW = 1024 * 1024;

  private final BlobStore store;
  private final UriScanner scanner;

  PointerTracer(BlobStore store) {
    this.store = store;
    scanner = new UriScanner(store.root());
  }

  /** Skips the messages in {@code opened}, and adds those that it reads. */
  void trace(ByteString value, Set<String> opened, Consumer<DataPointer> found) {
    Deque<String> unread = new ArrayDeque<>();
    Consumer<String> messages =
        uri -> {
          if (store.contains(uri) && opened.add(uri)) {
            unread.add(uri);
          }
        };
    scanner.find(value, value.size(), found, messages);
    while (!unread.isEmpty()) {
      read(unread.remove(), found, messages);
    }
  }

  /** A message may be larger than the heap, so it is read in windows that overlap. */
  private void read(String uri, Consumer<DataPointer> found, Consumer<String> messages) {
    try {
      boolean more = true;
      for (long from = 0; more; from += WINDOW) {
        ByteString window =
            store.read(uri, from, WINDOW + UriScanner.LONGEST).await().atMost(BlockingSql.TIMEOUT);
        scanner.find(window, WINDOW, found, messages);
        more = window.size() > WINDOW;
      }
    } catch (BlobNotFound | IllegalArgumentException e) {
      // Users' text may name anything. What cannot be opened points to nothing.
    }
  }
}
