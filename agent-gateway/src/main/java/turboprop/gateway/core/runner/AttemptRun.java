package turboprop.gateway.core.runner;

/** An attempt that a runner is watching. No method blocks, and any thread may call it. */
public interface AttemptRun {
  /** For an attempt whose final report has been made already. */
  AttemptRun ENDED =
      new AttemptRun() {
        @Override
        public void stop() {}

        @Override
        public void detach() {}
      };

  /**
   * Stops the work, trying for as long as it takes, and then makes a final report: ABORTED, or the
   * result if the work ended first. It may come while the work is still starting, or after its end.
   */
  void stop();

  /** The attempt has another owner now. Stop watching, free its slot and leave the work running. */
  void detach();

  /** The work's handle was never stored and now cannot be, so only this run can still stop it. */
  default void discard() {}

  /** The final report is committed, so the pod or files that it was read from may go. */
  default void release() {}
}
