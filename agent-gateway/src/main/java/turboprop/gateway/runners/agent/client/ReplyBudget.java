package turboprop.gateway.runners.agent.client;

import java.util.Optional;

/**
 * Bounds the memory that one deployment's unfinished replies take. A limit on each reply is not
 * enough, since hundreds arrive at once. For the deployment's thread only.
 */
final class ReplyBudget {
  private static final int LARGEST_REPLIES_AT_ONCE = 4;

  /** Replies up to this size always pass, so large ones cannot crowd out a listing or a poll. */
  private static final int SMALL_BYTES = 64 * 1024;

  private final long maxEach;
  private long total;

  ReplyBudget(long maxEach) {
    this.maxEach = maxEach;
  }

  /** The share of one call. */
  final class CallShare {
    private long bytes;

    /** Counts more bytes, and says which limit they pass, if any. */
    Optional<String> grow(long more) {
      bytes += more;
      total += more;
      long maxTotal = maxEach * LARGEST_REPLIES_AT_ONCE;
      if (bytes > maxEach) {
        return Optional.of("the reply is over the limit of " + maxEach + " bytes");
      }
      return total > maxTotal && bytes > SMALL_BYTES
          ? Optional.of(
              "the agent's unfinished replies are over the limit of " + maxTotal + " bytes")
          : Optional.empty();
    }

    void release() {
      total -= bytes;
      bytes = 0;
    }
  }
}
