package turboprop.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.v1.AgentDeployment;
import turboprop.v1.ExplainExecutionResponse;
import turboprop.v1.ExplainExecutionResponse.Candidate;
import turboprop.v1.ExplainExecutionResponse.Setting;
import turboprop.v1.InstanceStatus;

class RenderingTest {
  private static final Instant NOW = Instant.ofEpochSecond(1_000);
  private final InstanceStatus.Builder gateway =
      InstanceStatus.newBuilder().setCluster("east").setInstance("g");

  @Test
  void anAgentsErrorStaysOnItsLineAndCannotSteerTheTerminal() {
    gateway.addAgents(
        AgentDeployment.newBuilder()
            .setName("bq")
            .setEndpoint("bq:80")
            .setState(AgentDeployment.State.UNREACHABLE)
            .addTaskTypes(AgentDeployment.TaskType.newBuilder().setName("q").setVersion(2))
            .setLastContact(Timestamp.newBuilder().setSeconds(935))
            .setLastError("no\n\033[2Jluck"));

    assertThat(AgentsCommand.render(List.of(gateway.build()), NOW))
        .isEqualTo(
            """
            GATEWAY  AGENT  ENDPOINT  STATE        TASK TYPES  LAST CONTACT  LAST ERROR
            east/g   bq     bq:80     unreachable  q v2        1m5s ago      no [2Jluck\
            """);
  }

  @Test
  void anEmptyListSaysWhy() {
    assertThat(AgentsCommand.render(List.of(), NOW)).startsWith("No gateway");
    assertThat(AgentsCommand.render(List.of(gateway.build()), NOW)).startsWith("No agent");
  }

  @Test
  void aWaitingExecutionShowsItsPlaceAndWhatItWaitsFor() {
    var answer =
        ExplainExecutionResponse.newBuilder()
            .setAcceptedAt(Timestamp.newBuilder().setSeconds(60))
            .setQueueingBudget(Duration.newBuilder().setSeconds(5_400))
            .setDeadline(Timestamp.newBuilder().setSeconds(5_460))
            .setQueuePosition(3)
            .setWaitingFor("room on east")
            .addCandidates(Candidate.newBuilder().setCluster("east").setShare(1))
            .addCandidates(Candidate.newBuilder().setCluster("west").setExcludedBecause("down"))
            .addSettings(Setting.newBuilder().setName("pool").setValue("gpu").setSource("request"));

    assertThat(ExplainCommand.render(answer.build()))
        .isEqualTo(
            """
            Cluster          -
            Accepted         1970-01-01T00:01:00Z
            Queueing budget  1h30m
            Deadline         1970-01-01T01:31:00Z
            Admitted         -
            Place in queue   3
            Waiting for      room on east

            CLUSTER  SHARE  LEFT OUT BECAUSE
            east     100%   -
            west     0%     down

            SETTING  VALUE  SOURCE
            pool     gpu    request\
            """);
  }
}
