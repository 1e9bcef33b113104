package turboprop.workflow.ids;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IdsTest {
  @Test
  void hashesAsFlyteDoes() {
    assertThat(Ids.hash32("x-y-z")).isEqualTo("fxzsoqrq");
    assertThat(Ids.hash64("x-y-z")).isEqualTo("fvzirkr1kofp1m");
  }

  @Test
  void nestedIdsAreHashedOnlyPastTwentyCharacters() {
    assertThat(Ids.nested("n0-0-dn1", 0, "dn0123456")).isEqualTo("n0-0-dn1-0-dn0123456");
    assertThat(Ids.nested("n0-0-dn1", 0, "dn01234567"))
        .isEqualTo(Ids.hash32("n0-0-dn1-0-dn01234567"));
  }

  @Test
  void attemptsAndChildrenAreNamedAfterTheirNode() {
    assertThat(Ids.attemptName("run", "n0", 2)).isEqualTo("run-n0-2");
    assertThat(Ids.attemptName("r".repeat(46), "n0", 2))
        .isEqualTo(Ids.hash64("r".repeat(46) + "-n0-2"));
    assertThat(Ids.childExecution("run", "n0", 0)).isEqualTo("run-n0-0");
    assertThat(Ids.childExecution("run", "My_Node", 0)).isEqualTo(Ids.hash64("run-My_Node-0"));
  }

  @ParameterizedTest
  @CsvSource({"my_module.say-hi, mymodulesay-hi", "___, n0", "start-node, n0", "backend-node, n0"})
  void aSingleTaskNodeHasAnIdThatClientsShow(String task, String node) {
    assertThat(Ids.singleTaskNode(task)).isEqualTo(node);
  }
}
