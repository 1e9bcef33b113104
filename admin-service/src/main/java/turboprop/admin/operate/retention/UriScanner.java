package turboprop.admin.operate.retention;

import com.google.protobuf.ByteString;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds URIs in serialized values. It looks at bytes, not at fields, so that it also finds those in
 * JSON, MessagePack and plain strings. A false find only keeps data for longer.
 */
final class UriScanner {
  /** The greatest length of a match. */
  static final int LONGEST = 8192;

  private static final String UID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

  /** A metadata prefix can be any folder, so there only their names tell messages from data. */
  private static final String UNDER_PREFIX =
      "[\\w@./=+-]{1,512}?/"
          + UID
          + "/[\\w@./-]{1,512}?(?:/(?:inputs|outputs|futures|[0-9a-f]{64})|_offloaded_metadata)";

  /** Matches only the slash and looks ahead, as an execution's name may look like a uid too. */
  private static final Pattern POINTER =
      Pattern.compile("/(?=(" + UID + ")(?:/([\\w.-]{1,80})[@/])?)");

  private final Pattern message;

  UriScanner(String storeRoot) {
    String root = Pattern.quote(letters(ByteString.copyFromUtf8(storeRoot)));
    message =
        Pattern.compile(
            root + "/(?:(?:metadata|content)/[\\w@./-]{1,1024}?|" + UNDER_PREFIX + ")\\.pb");
  }

  /**
   * @param before only what starts before this offset counts, as what follows may be cut off
   * @param messages gets the URIs of stored messages, which may mention more
   */
  void find(
      ByteString bytes, int before, Consumer<DataPointer> pointers, Consumer<String> messages) {
    String text = letters(bytes);
    for (Matcher found = POINTER.matcher(text); found.find() && found.start() < before; ) {
      String part = found.group(2);
      pointers.accept(
          new DataPointer(found.group(1), part == null ? DataPointer.EVERYTHING : part));
    }
    for (Matcher found = message.matcher(text); found.find() && found.start() < before; ) {
      messages.accept(bytes.substring(found.start(), found.end()).toStringUtf8());
    }
  }

  /** One character for each byte. */
  private static String letters(ByteString bytes) {
    return bytes.toString(StandardCharsets.ISO_8859_1);
  }
}
