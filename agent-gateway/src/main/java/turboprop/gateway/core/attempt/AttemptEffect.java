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

  /** Carries out each kind of effect. */
  interface Performer {
    void await(Await effect);

    void start(Start effect);

    void find(Find effect);

    void stop(Stop effect);

    void forget(Forget effect);
  }

  /** Wait for a route and for room, and start nothing. */
  record Await(ExecutionRef execution, AttemptId attempt, LaunchAttempt launch)
      implements AttemptEffect {
    @Override
    public void dispatch(Performer performer) {
      performer.await(this);
    }
  }

  /** Start the work in the room that was found for it. */
  record Start(AttemptId attempt) implements AttemptEffect {
    @Override
    public void dispatch(Performer performer) {
      performer.start(this);
    }
  }

  /** Watch work that an earlier owner handed over. */
  record Find(
      ExecutionRef execution,
      AttemptId attempt,
      LaunchAttempt launch,
      Placement placement,
      Optional<ByteString> handle)
      implements AttemptEffect {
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

  /** The attempt is not live: give up its wait or its room, and let its remains go. */
  record Forget(AttemptId attempt) implements AttemptEffect {
    @Override
    public void dispatch(Performer performer) {
      performer.forget(this);
    }
  }
}
