package turboprop.cli.command;

import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import turboprop.v1.EvictCacheRequest;

@Command(
    name = "evict",
    description = {
      "Remove the cache entries that a node read or wrote.",
      "Its task then runs again the next time."
    },
    footer = {"%nExample:", "  turboprop evict f8a2c41d9e07b4c35a1f n0"})
public final class EvictCommand extends ExecutionCommand implements Runnable {
  @Parameters(
      index = "1",
      paramLabel = "NODE",
      description = "The node's id, as 'watch' shows it. For a map, all its elements' entries go.")
  private String node = "";

  @Override
  public void run() {
    var request = EvictCacheRequest.newBuilder().setId(executionId()).setNodeId(node);
    var answer = connection.call(api -> api.evictCache(request.build()));
    output.print(answer, () -> "Cache entries evicted: " + answer.getEvictedEntries());
  }
}
