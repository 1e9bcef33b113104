package turboprop.gateway.runners.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.TextFormat;
import com.google.protobuf.TextFormat.ParseException;
import flyteidl.admin.ListAgentsResponse;
import flyteidl.admin.Resource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.gateway.core.routing.AgentListing;
import turboprop.gateway.core.routing.AgentPlugin;
import turboprop.gateway.core.routing.RoutingSettings;
import turboprop.gateway.runners.agent.client.AgentEndpoint;
import turboprop.gateway.runners.agent.client.AgentMethod;
import turboprop.gateway.runners.agent.client.AgentReplies;
import turboprop.gateway.runners.agent.client.DeploymentSettings;
import turboprop.gateway.runners.agent.deployment.AgentSettings;
import turboprop.gateway.runners.agent.deployment.Deployment;
import turboprop.gateway.runners.agent.deployment.PluginSettings;
import turboprop.gateway.runners.agent.deployment.TokenBucket;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;
import turboprop.v1.AttemptReport;

class AgentRulesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          phase: WAITING_FOR_RESOURCES            | WAITING_FOR_RESOURCES
          phase: RUNNING state: SUCCEEDED         | RUNNING
          state: PENDING                          | INITIALIZING
          state: SUCCEEDED                        | SUCCEEDED
          state: PERMANENT_FAILURE                | USER permanent TaskFailedWithError
          message: "nothing else"                 | USER retryable TaskFailedWithError
          phase: ABORTED                          | USER permanent TaskFailedWithError
          phase: RETRYABLE_FAILED agent_error {code: "Quota"}                      | USER retryable Quota
          phase: FAILED agent_error {code: "Node" kind: RECOVERABLE origin: SYSTEM} | SYSTEM retryable Node
          """)
  void readsAJobsState(String resource, String expected) throws ParseException {
    AttemptReport report = AgentReplies.of(TextFormat.parse(resource, Resource.class));
    assertThat(report.hasError() ? AgentStory.failureOf(report) : report.getPhase().name())
        .isEqualTo(expected);
  }

  @Test
  void aHugeAnswerMakesASmallReport() throws ParseException {
    String answer =
        """
        phase: FAILED message: "first%1$slast" agent_error {code: "%1$s"} log_links {name: "kept"} log_links {uri: "%1$s"}
        custom_info {fields {key: "k" value {string_value: "%1$s"}}}
        """
            .formatted("x".repeat(200_000));
    AttemptReport report = AgentReplies.of(TextFormat.parse(answer, Resource.class));
    assertThat(report.getSerializedSize()).isLessThan(70_000);
    assertThat(report.getError().getMessage()).startsWith("first").endsWith("last");
    assertThat(report.getLogs(0).getName()).isEqualTo("kept");
  }

  @Test
  void aListingKeepsEveryVersionAndRemembersWhatWasWithdrawn() throws ParseException {
    String reply =
        """
        agents {supported_task_types: ["a", "old"] supported_task_categories {name: "a" version: 1}}
        agents {supported_task_types: "a" supported_task_categories {name: "a" version: 2} is_sync: true}
        """;
    AgentListing listing =
        AgentListing.EMPTY.updatedBy(TextFormat.parse(reply, ListAgentsResponse.class));
    assertThat(Deployment.text(listing.types())).isEqualTo("a v1, a v2 (sync), old");
    AgentListing later = listing.updatedBy(ListAgentsResponse.getDefaultInstance());
    assertThat(later.withdrawn()).containsExactly("a", "old");
    assertThat(List.of(listing, later))
        .allSatisfy(each -> assertThat(AgentListing.restored(each.stored())).contains(each));
  }

  @Test
  void aRateAllowsItsBurstAndThenSpacesCalls() {
    TokenBucket rateLimit = new TokenBucket(new TokenBucket.Rate(2, 2), 0);
    assertThat(Stream.generate(() -> rateLimit.book(0).toMillis()).limit(4))
        .containsExactly(0L, 0L, 500L, 1000L);
    long muchLater = Duration.ofHours(1).toNanos();
    assertThat(Stream.generate(() -> rateLimit.book(muchLater).toMillis()).limit(3))
        .containsExactly(0L, 0L, 500L);
  }

  @Test
  void pollsBackOffAndAnAnswerRestartsTheOutageClock() {
    PollSchedule timeout = new PollSchedule(plugin(""), Duration.ofNanos(100));
    assertThat(Stream.generate(timeout::afterAnswer).limit(2000).toList())
        .isSorted()
        .startsWith(Duration.ofMillis(50))
        .endsWith(Duration.ofSeconds(30));
    assertThat(timeout.afterSilence(0)).isPresent();
    timeout.afterAnswer();
    assertThat(timeout.afterSilence(500)).isPresent();
    assertThat(timeout.afterSilence(600)).isPresent();
    assertThat(timeout.afterSilence(601)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "agent:8000, dns:///agent:8000",
    "dns:///agent.flyte.svc:8000, dns:///agent.flyte.svc:8000",
    "dns:agent:8000, dns:///agent:8000",
    "dns:8000, dns:///dns:8000",
    "unix:8000, dns:///unix:8000",
    "dns:///my_agent_1:8000, dns:///my_agent_1:8000",
    "k8s://flyteagent.flyte:8000, dns:///flyteagent.flyte:8000",
    "k8s:///flyteagent.flyte:8000, dns:///flyteagent.flyte:8000",
    "https://agent.example.org/, dns:///agent.example.org:443",
    "[::1]:8000, dns:///%5B::1%5D:8000",
    ":8000, dns:///localhost:8000"
  })
  void readsEveryFormOfEndpoint(String text, String target) {
    assertThat(((AgentEndpoint.Host) AgentEndpoint.parse(text)).target()).isEqualTo(target);
  }

  @ParameterizedTest
  @CsvSource({"unix:///run/a.sock, /run/a.sock", "unix:/run/a.sock, /run/a.sock", "unix:a, a"})
  void readsEveryFormOfSocket(String text, String path) {
    assertThat(AgentEndpoint.parse(text))
        .isEqualTo(new AgentEndpoint.UnixSocket(text, Path.of(path)));
  }

  @Test
  void readsDeploymentsAsFlyteDoes() {
    PluginSettings plugin =
        plugin(
            """
            DefaultAgent: {endpoint: "a:1", defaultTimeout: 0, timeouts: {gettask: 5s, DoTask: 7s}},
            agents: [{Named: {endpoint: "b:2"}}], agentForTaskTypes: [{T: Named}, {lost: nowhere}]
            """);
    DeploymentSettings named = plugin.deployments().get(0);
    DeploymentSettings fallback = plugin.deployments().get(1);
    assertThat(List.of(named.insecure(), fallback.insecure())).containsExactly(false, true);
    assertThat(
            Stream.of(AgentMethod.GET, AgentMethod.EXECUTE, AgentMethod.CREATE, AgentMethod.LIST)
                .map(call -> fallback.timeout(call).toSeconds()))
        .containsExactly(5L, 7L, 0L, 30L);
    assertThat(named.timeout(AgentMethod.CREATE)).hasMinutes(5);
    assertThat(plugin.readRate().perSecond()).isInfinite();
    assertThat(plugin.warnings()).singleElement().asString().contains("'lost'", "'nowhere'");
    assertThat(plugin("defaultAgent: {endpoint: ''}").deployments()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          agents: {a: {insecure: true}}                    | agents.a.endpoint: must be set
          agents: {a: {endpoint: "unix://a/agent.sock"}}   | agents.a.endpoint: must be host:port
          agents: {a: {endpoint: "a:99999"}}               | agents.a.endpoint: must be host:port
          defaultAgent: {defaultServiceConfig: "{"}        | defaultAgent.defaultServiceConfig: must be a gRPC
          defaultAgent: {defaultServiceConfig: '{"loadBalancingConfig": [{"dice": {}}]}'} | defaultAgent.defaultServiceConfig: must be a gRPC
          pollInterval: 0                                  | pollInterval: must be longer than zero
          webApi: {readRateLimiter: {qps: 0}}              | webApi.readRateLimiter.qps: must be at least
          """)
  void refusesAWrongValue(String entries, String message) {
    assertThatThrownBy(() -> plugin(entries))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith("f.yaml: plugins.agent-service." + message);
  }

  @Test
  void theManualHasEveryKey() throws IOException {
    Configuration configuration = Configuration.parse("f.yaml", "");
    AgentSettings.read(configuration);
    RoutingSettings.read(configuration);
    List<String> keys =
        configuration.askedKeys().stream()
            .map(key -> key.replaceFirst("^plugins\\.[^.]+\\.(default(Agent|Connector)\\.)?", ""))
            .map(key -> "`" + key + "`")
            .toList();
    assertThat(Files.readString(Path.of("../docs/reference/configuration.md"))).contains(keys);
  }

  private static PluginSettings plugin(String entries) {
    Configuration configuration =
        Configuration.parse("f.yaml", "plugins: {agent-service: {" + entries + "}}");
    return PluginSettings.read(configuration, AgentPlugin.AGENT_SERVICE);
  }
}
