package turboprop.admin.launch.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;
import turboprop.state.v1.Demand;
import turboprop.v1.Cluster;

class PlacementTest {
  private static final Topology TOPOLOGY =
      topology(
          """
          clusters:
            clusterConfigs: [{name: east}, {name: west}, {name: vault}, {name: old, enabled: false}]
            labelClusterMap:
              tenths: [{id: east, weight: 0.3}, {id: west, weight: 0.7}]
              whole: [{id: east, weight: 3}, {id: west, weight: 7}]
              standby: [{id: east, weight: 1}, {id: west, weight: 0}]
              zeros: [{id: east, weight: 0}, {id: west, weight: 0}]
              wide: [{id: east}, {id: vault}]
          turboprop:
            pools:
              western: {clusters: [west]}
              backdoor: {clusters: [vault, west]}
              secure: {clusters: [vault], reservedFor: [{project: bank, domain: production}]}
          """);
  private static final Availability ALL_UP = new Availability(TOPOLOGY, Map.of(), Map.of());

  @Test
  void tenThousandPlacementsFollowTheWeights() {
    assertThat(picks(label("tenths"), ALL_UP).stream().filter("east"::equals).count())
        .isBetween(2800L, 3200L);
  }

  @Test
  void onlyTheRatioOfWeightsMatters() {
    assertThat(picks(label("tenths"), ALL_UP)).isEqualTo(picks(label("whole"), ALL_UP));
  }

  @Test
  void zeroIsNeverPickedUnlessAllAreZero() {
    assertThat(picks(label("standby"), ALL_UP)).containsOnly("east");
    assertThat(picks(label("zeros"), ALL_UP).stream().filter("east"::equals).count())
        .isBetween(4800L, 5200L);
    assertThat(
            open(label("standby"), new Availability(TOPOLOGY, Map.of(), Map.of("east", "is down"))))
        .isEmpty();
  }

  @Test
  void poolNarrowsTheLabel() {
    assertThat(open(label("tenths").setPool("western"), ALL_UP)).containsExactly("west");
  }

  @Test
  void withoutLabelOrPoolEveryUnreservedClusterIsACandidate() {
    assertThat(open(label(""), ALL_UP)).containsExactly("east", "west");
    assertThat(open(bank(""), ALL_UP)).containsExactly("east", "west");
  }

  @Test
  void reservedClusterIsClosedToOthersByEveryRoute() {
    for (Demand.Builder route :
        List.of(
            label("wide"),
            label("").setPool("secure"),
            label("").setPool("backdoor"),
            label("wide").setParentCluster("vault"),
            bank("wide").setDomain("staging"))) {
      assertThat(open(route, ALL_UP)).as("%s", route).doesNotContain("vault");
    }
    assertThat(open(bank("wide"), ALL_UP)).containsExactly("east", "vault");
    assertThat(open(bank("").setPool("secure"), ALL_UP)).containsExactly("vault");
  }

  @Test
  void saysWhyEachClusterIsLeftOut() {
    var availability =
        new Availability(
            TOPOLOGY,
            Map.of("east", Cluster.State.DRAINING),
            Map.of("west", "has no live gateway"));
    assertThat(Candidates.available(label("").build(), availability).exclusions())
        .isEqualTo(
            "east is draining; old is disabled; vault is in pool 'secure', which is reserved for others; west has no live gateway");
  }

  @Test
  void drainingClusterTakesOnlyItsOwnChildren() {
    var draining = new Availability(TOPOLOGY, Map.of("east", Cluster.State.DRAINING), Map.of());
    assertThat(open(label("tenths"), draining)).containsExactly("west");
    assertThat(open(label("tenths").setParentCluster("east"), draining)).containsExactly("east");
    assertThat(open(label("standby").setParentCluster("west"), draining)).isEmpty();
  }

  @Test
  void childGoesElsewhereIfItsParentsClusterCannotTakeIt() {
    var down =
        new Availability(
            TOPOLOGY,
            Map.of("east", Cluster.State.DRAINING),
            Map.of("east", "has no live gateway"));
    assertThat(open(label("").setParentCluster("east"), down)).containsExactly("west");
    assertThat(open(label("").setParentCluster("old"), ALL_UP)).containsExactly("east", "west");
  }

  @Test
  void withNothingConfiguredThereIsOneCluster() {
    assertThat(topology("").clusters()).containsExactly("sole");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          clusters: {labelClusterMap: {a: [{id: mars}]}}                  | there is no cluster 'mars' (known: sole)
          clusters: {labelClusterMap: {a: [{id: sole, weight: -1}]}}      | weight: must be zero or more
          clusters: {labelClusterMap: {a: [{id: sole}, {id: sole}]}}      | a second time
          clusters: {labelClusterMap: {a: []}}                            | at least one cluster
          clusters: {defaultExecutionLabel: a}                            | there is no cluster label 'a'
          clusters: {clusterConfigs: [{name: a}, {name: a}]}              | a second time
          clusters: {clusterConfigs: [{name: A.b}]}                       | lower-case
          turboprop: {pools: {p: {clusters: [mars]}}}                     | there is no cluster 'mars'
          turboprop: {pools: {p: {clusters: [sole], reservedFor: [{}]}}}  | must name a project
          clusterPools: {clusterPoolAssignments: {production: {pool: p}}} | there is no cluster pool 'p'
          """)
  void wrongConfigurationStopsTheStart(String yaml, String complaint) {
    assertThatThrownBy(() -> topology(yaml))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(complaint);
  }

  private static Topology topology(String yaml) {
    return Topology.read(Configuration.parse("test.yaml", yaml), "sole");
  }

  private static Demand.Builder label(String label) {
    return Demand.newBuilder().setProject("shop").setDomain("production").setLabel(label);
  }

  private static Demand.Builder bank(String label) {
    return label(label).setProject("bank");
  }

  private static List<String> open(Demand.Builder demand, Availability availability) {
    return Candidates.available(demand.build(), availability)
        .open()
        .map(Candidate::cluster)
        .toList();
  }

  private static List<String> picks(Demand.Builder demand, Availability availability) {
    Candidates candidates = Candidates.available(demand.build(), availability);
    return IntStream.range(0, 10_000)
        .mapToObj(i -> candidates.pick("shop/production/run-" + i).orElseThrow())
        .toList();
  }
}
