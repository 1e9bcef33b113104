package turboprop.propeller.engine.handler;

import java.util.Map;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.state.v1.RunWork;
import turboprop.v1.NodeChanged;

/** The handler of each kind of work. */
public final class NodeHandlers {
  private static final Map<RunWork, NodeHandler> BY_WORK =
      Map.of(
          RunWork.WORKFLOW, new WorkflowHandler(),
          RunWork.TASK, new TaskHandler(),
          RunWork.DYNAMIC, new DynamicHandler(),
          RunWork.ECHO, new EchoHandler(),
          RunWork.BRANCH, new BranchHandler(),
          RunWork.LAUNCH_PLAN, new LaunchPlanHandler(),
          RunWork.GATE, new GateHandler(),
          RunWork.MAP, new MapHandler());

  /** For a damaged row, whose run must still be restored so that its execution can fail. */
  private static final NodeHandler UNKNOWN =
      new NodeHandler(NodeChanged.Kind.KIND_UNSPECIFIED, NodeHandler.SlotUse.NONE) {
        @Override
        protected void advance(NodeRun run, EngineContext ctx) {
          throw new IllegalStateException("Cannot run work of an unknown kind");
        }
      };

  private NodeHandlers() {}

  public static NodeHandler of(RunWork work) {
    return BY_WORK.getOrDefault(work, UNKNOWN);
  }
}
