package turboprop.propeller.sim;

/** Where a value comes from. */
public sealed interface Ref {
  Ref INPUT = new FlowInput();

  record FlowInput() implements Ref {}

  record Constant(long value) implements Ref {}

  record Output(String node) implements Ref {}

  /** The whole list that a map gave. It stands alone in a list of references. */
  record Elements(String map) implements Ref {}
}
