package turboprop.cli.output;

/** Standard output was closed, as when {@code head} has read enough. */
public final class OutputClosed extends RuntimeException {
  /** What a shell reports for a program that SIGPIPE ended. */
  public static final int EXIT_CODE = 141;
}
