package turboprop.gateway.runners.pod;

import com.google.protobuf.ByteString;
import java.time.Instant;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptReport;

/** Adds a placement's note to each report, where {@code explain} finds it. */
record NotingObserver(String note, RunObserver observer) implements RunObserver {

  static RunObserver of(Placement placement, RunObserver observer) {
    return placement.getNote().isEmpty()
        ? observer
        : new NotingObserver(placement.getNote(), observer);
  }

  @Override
  public void created(ByteString handle) {
    observer.created(handle);
  }

  @Override
  public void report(AttemptReport report) {
    observer.report(noted(report));
  }

  @Override
  public void giveUp(AttemptReport failure) {
    observer.giveUp(noted(failure));
  }

  @Override
  public void stopDelayed(String reason, Instant due) {
    observer.stopDelayed(reason, due);
  }

  private AttemptReport noted(AttemptReport report) {
    return report.toBuilder()
        .addNotes(note)
        .setReason((report.getReason() + " " + note).strip())
        .build();
  }
}
