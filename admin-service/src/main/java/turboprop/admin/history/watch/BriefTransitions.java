package turboprop.admin.history.watch;

import java.util.Optional;
import turboprop.v1.Transition;

/** Removes inputs, outputs and most requests from the transitions of a {@code brief} watch. */
final class BriefTransitions {
  private BriefTransitions() {}

  static Optional<Transition> of(Transition transition) {
    Transition.Builder brief = transition.toBuilder();
    switch (transition.getKindCase()) {
      case EXECUTION_CHANGED -> brief.getExecutionChangedBuilder().clearOutputs();
      case NODE_CHANGED ->
          brief.clearExecution().getNodeChangedBuilder().clearInputs().clearOutputs();
      case ATTEMPT_CHANGED ->
          brief.clearExecution().getAttemptChangedBuilder().getReportBuilder().clearOutputs();
      case ELEMENT_CHANGED ->
          brief.clearExecution().getElementChangedBuilder().getReportBuilder().clearOutputs();
      case BUDGET_OVERRUN, SIGNAL_REQUESTED -> brief.clearExecution();
      default -> {
        return Optional.empty();
      }
    }
    return Optional.of(brief.build());
  }
}
