package turboprop.cli.command;

import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.TextTable;
import turboprop.v1.Cluster;
import turboprop.v1.ListClustersRequest;
import turboprop.v1.UpdateClusterRequest;
import turboprop.v1.UpdateClusterRequest.Action;
import turboprop.v1.UpdateClusterResponse;
import turboprop.v1.WarmPool;

@Command(
    name = "clusters",
    description = "Show the clusters with their health, load and warm pods, or change one.")
public final class ClustersCommand extends ClientCommand implements Runnable {

  @Override
  public void run() {
    var answer = connection.call(api -> api.listClusters(ListClustersRequest.getDefaultInstance()));
    output.print(answer, () -> render(answer.getClustersList(), Instant.now()));
  }

  @Command(description = "Give a cluster no new work. What it runs carries on, children included.")
  public void drain(@Parameters(paramLabel = "ID", description = "The cluster.") String id) {
    UpdateClusterResponse answer = update(id, Action.DRAIN);
    Cluster cluster = answer.getCluster();
    String running = " Executions still running: " + cluster.getRunningExecutions();
    output.print(answer, () -> state(cluster) + running);
  }

  @Command(description = "Give work to a drained or abandoned cluster again.")
  public void resume(@Parameters(paramLabel = "ID", description = "The cluster.") String id) {
    UpdateClusterResponse answer = update(id, Action.RESUME);
    output.print(answer, () -> state(answer.getCluster()));
  }

  @Command(description = "Give up on a lost cluster. Its executions end, and can be recovered.")
  public void abandon(@Parameters(paramLabel = "ID", description = "The cluster.") String id) {
    UpdateClusterResponse answer = update(id, Action.ABANDON);
    String ended = " Executions ended: " + answer.getEndedExecutions();
    output.print(answer, () -> state(answer.getCluster()) + ended);
  }

  static String render(List<Cluster> clusters, Instant now) {
    var table =
        new TextTable()
            .row(
                "CLUSTER",
                "STATE",
                "PROPELLERS",
                "GATEWAYS",
                "EXECUTIONS",
                "SLOTS",
                "WAITING TASKS",
                "HEARTBEAT",
                "LABELS",
                "POOLS");
    for (Cluster cluster : clusters) {
      long limit = cluster.getExecutionLimit();
      table.row(
          cluster.getId(),
          DisplayText.of(cluster.getState()),
          Integer.toString(cluster.getPropellers()),
          Integer.toString(cluster.getGateways()),
          cluster.getRunningExecutions() + (limit == 0 ? "" : "/" + limit),
          cluster.getSlots().getUsed() + "/" + cluster.getSlots().getTotal(),
          Integer.toString(cluster.getSlots().getWaiting()),
          DisplayText.ago(cluster.getLastHeartbeat(), now),
          String.join(", ", cluster.getLabelsList()),
          String.join(", ", cluster.getPoolsList()));
    }
    boolean hasWarmPods = clusters.stream().anyMatch(cluster -> cluster.getWarmPoolsCount() > 0);
    return table + (hasWarmPods ? "\n\n" + renderWarmPools(clusters) : "");
  }

  private static String renderWarmPools(List<Cluster> clusters) {
    var table =
        new TextTable()
            .row(
                "WARM POOL",
                "CLUSTER",
                "PROJECT",
                "DOMAIN",
                "BUSY",
                "IDLE",
                "STARTING",
                "WAITING TASKS",
                "HIT RATE",
                "IMAGE",
                "PROBLEM");
    for (Cluster cluster : clusters) {
      for (WarmPool pool : cluster.getWarmPoolsList()) {
        long served = pool.getHits() + pool.getMisses();
        table.row(
            pool.getId(),
            cluster.getId(),
            pool.getProject(),
            pool.getDomain(),
            Integer.toString(pool.getBusy()),
            Integer.toString(pool.getIdle()),
            Integer.toString(pool.getStarting()),
            Integer.toString(pool.getWaiting()),
            served == 0 ? "" : 100 * pool.getHits() / served + "%",
            pool.getImage(),
            pool.getProblem());
      }
    }
    return table.toString();
  }

  private UpdateClusterResponse update(String id, Action action) {
    var request = UpdateClusterRequest.newBuilder().setId(id).setAction(action).build();
    return connection.call(api -> api.updateCluster(request));
  }

  private static String state(Cluster cluster) {
    return "Cluster %s is %s.".formatted(cluster.getId(), DisplayText.of(cluster.getState()));
  }
}
