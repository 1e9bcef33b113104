package turboprop.workflow;

/** Shortens text for error messages. */
public final class Text {
  private static final String GAP = " [...] ";

  private Text() {}

  /**
   * Drops the middle of a text longer than {@code maxChars}, since an error says most at its ends.
   * Never cuts a surrogate pair in two.
   */
  public static String shorten(String text, int maxChars) {
    if (text.length() <= maxChars) {
      return text;
    }
    String gap = maxChars > GAP.length() ? GAP : "";
    int kept = maxChars - gap.length();
    int headEnd = (kept + 1) / 2;
    int tailStart = text.length() - kept / 2;
    if (splitsPair(text, headEnd)) {
      headEnd--;
    }
    if (splitsPair(text, tailStart)) {
      tailStart++;
    }
    return text.substring(0, headEnd) + gap + text.substring(tailStart);
  }

  private static boolean splitsPair(String text, int at) {
    return at > 0
        && at < text.length()
        && Character.isSurrogatePair(text.charAt(at - 1), text.charAt(at));
  }
}
