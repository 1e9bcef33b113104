package turboprop.propeller.engine;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.NodeMetadata;
import flyteidl.core.WorkflowExecution;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.Gateway;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.Op.MapOver.Style;
import turboprop.propeller.sim.Ref;
import turboprop.propeller.sim.World;
import turboprop.v1.RunSettings;

class CachingAndRecoveryTest {
  private static final Op.Task CACHED = new Op.Task("a").cached(Op.Cache.ON);
  private static final Op.Task SERIAL = new Op.Task("a").cached(Op.Cache.SERIALIZED);

  private final World world = World.calm();

  @Test
  void aHitRunsNoTaskAndAnOverwriteDoes() {
    Flow flow = Flow.of("w", Call.of("a", CACHED));
    History first = world.run(flow, 1);
    History second = world.run(flow, 1);
    assertThat(first.node("a").getCacheStatus()).isEqualTo(CatalogCacheStatus.CACHE_POPULATED);
    assertThat(second.node("a").getCacheStatus()).isEqualTo(CatalogCacheStatus.CACHE_HIT);
    assertThat(
            second
                .node("a")
                .getCatalogKey()
                .getSourceTaskExecution()
                .getNodeExecutionId()
                .getExecutionId())
        .isEqualTo(first.ref().getId());
    assertThat(world.gateway.launched()).hasSize(1);

    world.admin.launch(flow, 1, RunSettings.newBuilder().setOverwriteCache(true).build());
    world.finish();
    assertThat(world.gateway.launched()).hasSize(2);
  }

  @Test
  void aNodeOverridesItsTasksCaching() {
    Call on =
        Call.task("b").with(NodeMetadata.newBuilder().setCacheable(true).setCacheVersion("2"));
    Call off = Call.of("a", CACHED).with(NodeMetadata.newBuilder().setCacheable(false));
    world.run(Flow.of("w", off, on), 1);
    world.run(Flow.of("w", off, on), 1);

    assertThat(world.gateway.launched()).containsExactly("a", "b", "a");
  }

  @Test
  void subWorkflowsAndChildrenCanBeCachedToo() {
    NodeMetadata.Builder cached = NodeMetadata.newBuilder().setCacheable(true).setCacheVersion("1");
    Flow flow =
        Flow.of(
            "w",
            Call.of("s", new Op.Sub(Flow.of("sub", Call.task("a")))).with(cached),
            Call.of("c", new Op.Child(Flow.of("child", Call.task("b")))).on("s").with(cached));

    assertThat(world.run(flow, 1).output()).isEqualTo(world.run(flow, 1).output());
    assertThat(world.gateway.launched()).containsExactly("a", "b");
  }

  @Test
  void anEntryOfTheWrongTypeIsAMissAndIsReplaced() {
    Flow flow = Flow.of("w", Call.of("a", SERIAL));
    var right = world.run(flow, 1).output();
    world.admin.spoilCache();

    assertThat(world.run(flow, 1).output()).isEqualTo(right);
    assertThat(world.run(flow, 1).output()).isEqualTo(right);
    assertThat(world.gateway.launched()).containsExactly("a", "a");
  }

  @Test
  void aTwinWaitsForTheLeaseAndGetsItWhenTheHolderFails() {
    world.gateway.hold("a");
    Flow flow = Flow.of("w", Call.of("a", SERIAL));
    world.launch(flow, 1);
    History twin = world.launch(flow, 1);
    world.settle();
    assertThat(twin.phases()).containsOnly(entry("a", "QUEUED"));

    world.gateway.attemptAt("a").end(Gateway.failure(ErrorKind.USER, "no"));
    world.settle();
    assertThat(twin.phases()).containsOnly(entry("a", "RUNNING"));
  }

  @Test
  void aChildThatHoldsTheOnlySlotCannotStarveTheLeaseItWaitsFor() {
    Call child = Call.of("c", new Op.Child(Flow.of("child", Call.of("a", SERIAL))));
    Flow flow = Flow.of("w", Call.of("a", SERIAL), child);
    History run =
        world.admin.launch(flow, 1, RunSettings.newBuilder().setMaxParallelism(1).build());
    world.finish();

    assertThat(run.output()).isEqualTo(SERIAL.apply(1));
    assertThat(world.gateway.launched()).containsExactly("a");
  }

  @Test
  void recoveryGoesDownIntoRetriedDynamicGraphsChildrenAndMaps() {
    Op cells = new Op.MapOver(Call.task("cell"), MapsTest.numbers(3), 1, 0, Style.PYTHON);
    Call fold = Call.of("f", new Op.Fold(List.of(new Ref.Elements("m"))));
    Flow child = Flow.of("child", Call.task("c1"), Call.of("m", cells).behind("c1"), fold);
    Flow graph = Flow.of("graph", Call.task("d1"), Call.of("c", new Op.Child(child)).on("d1"));
    Call dynamic = Call.of("d", new Op.Dynamic(new Op.Task("body").flaky(1), x -> graph));
    world.gateway.hold("cell");
    History failed = world.launch(Flow.of("w", Call.task("a"), dynamic.on("a").retries(1)), 1);
    world.settle();
    List<Gateway.Attempt> attempts = world.gateway.running();
    attempts.get(0).work();
    attempts.get(2).work();
    attempts.get(1).end(Gateway.failure(ErrorKind.USER, "no").setCheckpointUri("halfway"));
    world.finish();

    world.gateway.hold();
    world.gateway.launches.clear();
    History recovered = world.admin.recover(failed);
    world.finish();
    assertThat(world.gateway.launched()).containsExactly("cell", "fold");
    assertThat(world.gateway.launches.get(0).getLaunch().getPreviousCheckpointUri())
        .isEqualTo("halfway");
    assertThat(recovered.phases()).contains(entry("a", "RECOVERED"), entry("d-0-d1", "RECOVERED"));
    assertThat(recovered.phase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
  }

  @Test
  void aFailureHandlerRunsAgainInARecovery() {
    Flow flow = Flow.of("w", Call.of("a", new Op.Task("a").fatal())).handledBy(Call.task("fn0"));
    world.admin.recover(world.run(flow, 1));
    world.finish();

    assertThat(world.gateway.launched()).containsExactly("a", "fn0", "a", "fn0");
  }
}
