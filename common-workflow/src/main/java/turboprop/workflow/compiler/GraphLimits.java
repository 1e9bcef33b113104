package turboprop.workflow.compiler;

/**
 * How large a graph may be. Nodes are counted over the workflow and its sub-workflows, with the
 * arms of branches. Each branch and each sub-workflow is a level of nesting.
 */
public record GraphLimits(int workflowNodes, int dynamicNodes, int nesting) {
  /** Deeper branches would not fit in a message that {@link turboprop.workflow.Protos} can read. */
  public static final int MAX_NESTING = 100;

  public static final GraphLimits DEFAULT = new GraphLimits(50_000, 200_000, 64);

  public GraphLimits {
    if (workflowNodes < 1 || dynamicNodes < 1) {
      throw new IllegalArgumentException("A limit on nodes must be at least 1");
    }
    if (nesting < 0 || nesting > MAX_NESTING) {
      throw new IllegalArgumentException("The limit on nesting must be from 0 to " + MAX_NESTING);
    }
  }
}
