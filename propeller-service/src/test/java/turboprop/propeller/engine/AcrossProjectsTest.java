package turboprop.propeller.engine;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.CatalogCacheStatus;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.World;
import turboprop.v1.RunSettings;

/** Everything is registered in the project "p". */
class AcrossProjectsTest {
  private static final Call CACHED = Call.of("a", new Op.Task("a").cached(Op.Cache.SERIALIZED));
  private static final Flow PLAIN = Flow.of("plain", CACHED);

  private final World world = World.calm();

  @Test
  void anotherProjectKeepsItsResultsToItself() {
    in("other", "*");
    world.run(PLAIN, 1);
    assertThat(sourceOfHit(world.run(PLAIN, 1))).isEqualTo("other");

    in("p");
    assertThat(world.run(PLAIN, 1).node("a").getCacheStatus())
        .isEqualTo(CatalogCacheStatus.CACHE_POPULATED);
  }

  @Test
  void anEntryFromBeforeSignInIsReadFromElsewhereButNotReplaced() {
    world.run(PLAIN, 1);
    in("other");
    assertThat(sourceOfHit(world.run(PLAIN, 1))).isEqualTo("p");
    world.admin.launch(PLAIN, 1, RunSettings.newBuilder().setOverwriteCache(true).build());
    world.finish();
    assertThat(sourceOfHit(world.run(PLAIN, 1))).isEqualTo("other");

    in("p");
    assertThat(sourceOfHit(world.run(PLAIN, 1))).isEqualTo("p");
  }

  @Test
  void withoutSignInProjectsShareEntries() {
    world.admin.moveTo("other");
    world.run(PLAIN, 1);
    world.admin.moveTo("p");

    assertThat(sourceOfHit(world.run(PLAIN, 1))).isEqualTo("other");
  }

  @Test
  void aDynamicGraphReadsAnotherProjectsEntriesOnlyForItsViewer() {
    world.run(PLAIN, 1);
    in("viewers", "p");
    world.run(dynamic(CACHED), 1);
    assertThat(world.gateway.launched()).hasSize(2);

    in("strangers");
    world.run(dynamic(CACHED), 1);
    assertThat(world.gateway.launched()).hasSize(4);
  }

  @Test
  void aDynamicGraphLaunchesAnotherProjectsPlanOnlyForItsViewer() {
    Flow flow = dynamic(Call.of("dn0", new Op.Child(Flow.of("child", Call.task("b")))));
    in("other", "third");
    History refused = world.run(flow, 1);
    assertThat(refused.error().getMessage()).contains("'child'", "viewer in project 'p'");
    assertThat(world.gateway.launched()).containsExactly("body");

    for (String viewable : List.of("p", "*")) {
      in("other", viewable);
      world.run(flow, 1);
    }
    assertThat(world.gateway.launched()).filteredOn("b"::equals).hasSize(2);
  }

  private void in(String project, String... viewable) {
    world.admin.moveTo(project);
    world.admin.signIn(viewable);
  }

  private static Flow dynamic(Call call) {
    return Flow.of(
        "w", Call.of("d", new Op.Dynamic(new Op.Task("body"), x -> Flow.of("graph", call))));
  }

  private static String sourceOfHit(History run) {
    assertThat(run.node("a").getCacheStatus()).isEqualTo(CatalogCacheStatus.CACHE_HIT);
    var source = run.node("a").getCatalogKey().getSourceTaskExecution();
    return source.getNodeExecutionId().getExecutionId().getProject();
  }
}
