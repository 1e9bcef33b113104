package turboprop.gateway.core.attempt;

import com.google.protobuf.ByteString;
import java.util.Optional;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchAttempt;

/** What the machine can ask to have done about an attempt, once its decision is committed. */
public sealed interface AttemptEffect {
  AttemptId attempt();

  void dispatch(Performer performer);

  interface Performer {
    void await(Await effect);

    void start(Start effect);

    void find(Find effect);

    void stop(Stop effect);

    void forget(Forget effect);
  }

  /** Find a runner and reserve a slot, but start nothing. */
  record Await(ExecutionRef execution, AttemptId attempt, LaunchAttempt launch)
      implements AttemptEffect {
    @Override
    public void dispatch(Performer performer) {
      performer.await(this);
    }
  }

  /** Start the work in the slot that was reserved. */
  record Start(AttemptId attempt) implements AttemptEffect {
    @Override
    public void dispatch(Performer performer) {
      performer.start(this);
    }
  }

  /** Adopt work that the partition's previous owner started. */
  record Find(
      ExecutionRef execution,
      AttemptId attempt,
      LaunchAttempt launch,
      Placement placement,
      Optional<ByteString> handle)
      implements AttemptEffect {
    /** The database has lost where the work was started, if it was. It is only to be stopped. */
    public boolean isPlacementLost() {
      return placement.getRunner().isEmpty();
    }

    @Override
    public void dispatch(Performer performer) {
      performer.find(this);
    }
  }

  /** Stop the work, and confirm that with a final report. */
  record Stop(AttemptId attempt) implements AttemptEffect {
    @Override
    public void dispatch(Performer performer) {
      performer.stop(this);
    }
  }

  /** The attempt has ended: cancel its wait, free its slot and delete what it left. */
  record Forget(AttemptId attempt) implements AttemptEffect {
    @Override
    public void dispatch(Performer performer) {
      performer.forget(this);
    }
  }
}
