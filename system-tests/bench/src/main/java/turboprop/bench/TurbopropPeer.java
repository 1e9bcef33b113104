package turboprop.bench;

import flyteidl.core.Identifier;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Turboprop's client: CreateExecution, then WatchExecution until the outcome. A workflow is
 * registered on first use, which is always in a run that the driver discards.
 */
public final class TurbopropPeer implements Driver.Engine {
  private final Executions executions;
  private final Map<Integer, Identifier> chains = new ConcurrentHashMap<>();
  private final Identifier fanout;

  TurbopropPeer(Executions executions) {
    this.executions = executions;
    executions.register(Workflows.increment());
    fanout = executions.register(Workflows.fanout());
  }

  public static void main(String[] args) {
    Driver.run(new TurbopropPeer(new Executions(Integer.getInteger("port"))), args);
  }

  @Override
  public int chain(String id, int from, int steps) {
    Identifier plan =
        chains.computeIfAbsent(steps, length -> executions.register(Workflows.chain(length)));
    return Workflows.number(executions.run(id, plan, Workflows.literal(from)));
  }

  @Override
  public int[] fanout(String id, int from, int steps) {
    return Workflows.numbers(executions.run(id, fanout, Workflows.range(from, steps)));
  }
}
