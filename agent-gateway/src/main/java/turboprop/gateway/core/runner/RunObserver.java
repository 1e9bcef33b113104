package turboprop.gateway.core.runner;

import com.google.protobuf.ByteString;
import java.time.Instant;
import turboprop.v1.AttemptReport;

/** Where a runner sends news of one attempt. No method blocks, and any thread may call it. */
public interface RunObserver {
  /** The work exists, and this is what {@link Runner#find} needs in order to find it again. */
  void created(ByteString handle);

  /**
   * Progress, or a {@linkplain TaskReports#isFinal final} report, which says that the work has
   * stopped.
   *
   * <p>The gateway drops repeats and whatever follows a final report. It fills in the plugin and
   * the start time, keeps earlier log links and custom info where a report has none, and shortens
   * what is too long. Work that is silent for a moment after its start is reported as begun.
   */
  void report(AttemptReport report);

  /**
   * The attempt has failed, but its work may still exist. The gateway calls {@link
   * AttemptRun#stop}, and publishes this failure once the stop is confirmed or has taken too long.
   * The checkpoint and the deck of the final report are added to it.
   */
  void giveUp(AttemptReport failure);

  /**
   * The work is taking its time to stop, and the final report will come by {@code due}. The gateway
   * shows the reason, and starts the stop's timeout no earlier than that.
   */
  void stopDelayed(String reason, Instant due);
}
