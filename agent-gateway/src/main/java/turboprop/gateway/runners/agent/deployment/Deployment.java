package turboprop.gateway.runners.agent.deployment;

import flyteidl.core.TaskTemplate;
import io.grpc.Status;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import turboprop.gateway.core.routing.AgentHealth;
import turboprop.gateway.core.routing.AgentListing;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.runner.SlotQueue;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.agent.client.AgentChannel;
import turboprop.gateway.runners.agent.client.AgentMethod;
import turboprop.gateway.runners.agent.client.AgentReplies;
import turboprop.gateway.runners.agent.client.DeploymentSettings;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.HeapLimits;
import turboprop.v1.AgentDeployment;
import turboprop.v1.AgentDeployment.TaskType;
import turboprop.workflow.Times;

/** One agent endpoint, with its own thread, connection, health and limits. */
public final class Deployment {
  private static final Logger LOG = Logger.getLogger(Deployment.class);

  record DeploymentContext(
      AgentSettings limits, BlobStore store, String cluster, AgentMetrics metrics) {}

  /** Its name, qualified with its plugin's if another deployment has the same. */
  public final String label;

  final DeploymentSettings settings;
  public final PluginSettings plugin;
  public final AgentSettings limits;
  public final RunnerLoop loop;
  public final AgentChannel channel;
  public final AgentMonitor monitor;
  public final CallQueue polls;
  public final CallQueue deletes;
  final SlotQueue starts;

  /** The async jobs that this gateway watches. */
  public final AtomicInteger jobs = new AtomicInteger();

  private final SlotQueue inputBytes =
      new SlotQueue(HeapLimits.CALL_INPUT_BYTES, InstantSource.system());
  private final TokenBucket writes;
  private final ChangeSignal changes = new ChangeSignal();
  private final AgentMetrics metrics;
  private final Runnable onChange;

  Deployment(
      String label,
      DeploymentSettings settings,
      PluginSettings plugin,
      DeploymentContext shared,
      Runnable onChange) {
    this.label = label;
    this.settings = settings;
    this.plugin = plugin;
    this.limits = shared.limits();
    this.metrics = shared.metrics();
    this.onChange = onChange;
    this.loop = new RunnerLoop("agent-" + label);
    this.channel =
        new AgentChannel(
            settings, limits.maxReplyBytes(), limits.trusted(), loop.netty(), this::callEnded);
    var listingFile =
        new ListingFile(shared.store(), shared.cluster(), plugin.plugin(), settings.name());
    this.monitor =
        new AgentMonitor(loop, channel, listingFile, plugin.discoveryInterval(), this::changed);
    this.writes = new TokenBucket(plugin.writeRate(), System.nanoTime());
    this.polls =
        new CallQueue(
            loop, new TokenBucket(plugin.readRate(), System.nanoTime()), limits.maxPollsInFlight());
    this.deletes = new CallQueue(loop, writes, limits.maxPollsInFlight());
    this.starts = new SlotQueue(limits.maxStartsInFlight(), InstantSource.system());
    metrics.watch(this);
  }

  /** Waits until the agent is there and has room for one more Create or sync call. */
  public Uni<Slot> admit(Attempt attempt, AttemptWait wait) {
    return whenReachable(wait)
        .chain(() -> roomForInputs(attempt, wait))
        .chain(inputs -> roomForCall(attempt, wait).map(call -> call.and(inputs)))
        .call(() -> withinRate(wait))
        .call(() -> whenReachable(wait));
  }

  /** Uses the agent's listing, of another version if need be, and otherwise the settings. */
  public boolean isSync(TaskTemplate task) {
    AgentListing listing = monitor.health().types();
    return listing
        .find(task.getType(), task.getTaskTypeVersion())
        .or(() -> listing.versionsOf(task.getType()).stream().findFirst())
        .map(TaskType::getSync)
        .orElseGet(() -> limits.syncTypes().contains(task.getType()));
  }

  public String absence() {
    AgentHealth health = monitor.health();
    return health.state() == AgentDeployment.State.UNKNOWN
        ? "Waiting for a first answer from agent '%s'".formatted(label)
        : "Waiting for agent '%s' at %s, which is unreachable"
            .formatted(label, settings.endpoint().text());
  }

  AgentDeployment describe() {
    AgentHealth health = monitor.health();
    var description =
        AgentDeployment.newBuilder()
            .setName(label)
            .setEndpoint(settings.endpoint().text())
            .setState(health.state())
            .addAllTaskTypes(taskTypes(health.types()))
            .setLastError(health.lastError());
    monitor.lastContact().map(Times::timestamp).ifPresent(description::setLastContact);
    return description.build();
  }

  void close() {
    monitor.stop();
    channel.close();
    loop.close();
  }

  public static String text(List<TaskType> types) {
    return types.stream()
        .map(
            type ->
                type.getName()
                    + (type.getVersion() == 0 ? "" : " v" + type.getVersion())
                    + (type.getSync() ? " (sync)" : ""))
        .collect(Collectors.joining(", "));
  }

  /** The task types that the agent lists, and those that the settings map to it. */
  private List<TaskType> taskTypes(AgentListing listing) {
    boolean isDefault = settings.name().equals(plugin.plugin().defaultKey);
    Stream<String> mapped =
        plugin.mappings().keySet().stream()
            .filter(type -> settings.name().equals(plugin.mappings().get(type)));
    Stream<TaskType> configured =
        Stream.concat(mapped, isDefault ? plugin.supportedTypes().stream() : Stream.empty())
            .distinct()
            .filter(type -> listing.versionsOf(type).isEmpty())
            .map(
                type ->
                    TaskType.newBuilder()
                        .setName(type)
                        .setSync(limits.syncTypes().contains(type))
                        .build());
    return Stream.concat(listing.types().stream(), configured)
        .sorted(Comparator.comparing(TaskType::getName))
        .toList();
  }

  /** Inputs that came by reference are read into memory for the call. */
  private Uni<Slot> roomForInputs(Attempt attempt, AttemptWait wait) {
    long bytes = attempt.launch().getInputs().getBlob().getSize();
    String reason = "Waiting for other calls with large inputs to agent '" + label + "'";
    return bytes == 0
        ? Uni.createFrom().item(Slot.NONE)
        : inputBytes.reserve(attempt, bytes, wait, reason);
  }

  private Uni<Slot> roomForCall(Attempt attempt, AttemptWait wait) {
    return starts.reserve(attempt, wait, "Waiting for a free call to agent '" + label + "'");
  }

  private Uni<Void> whenReachable(AttemptWait wait) {
    if (monitor.health().isReachable()) {
      return Uni.createFrom().voidItem();
    }
    monitor.probeSoon();
    return changes
        .until(() -> isReachableOrExplain(wait), limits.unreachableWait())
        .invoke(this::requireReachable);
  }

  private boolean isReachableOrExplain(AttemptWait wait) {
    boolean reachable = monitor.health().isReachable();
    if (!reachable) {
      wait.because(absence());
    }
    return reachable;
  }

  private void requireReachable() {
    AgentHealth health = monitor.health();
    if (!health.isReachable()) {
      throw new AttemptFailure(
          TaskReports.retryableSystemFailure(
              AgentReplies.UNAVAILABLE,
              "Cannot reach agent '%s' at %s: %s"
                  .formatted(label, settings.endpoint().text(), health.lastError())));
    }
  }

  private Uni<Void> withinRate(AttemptWait wait) {
    Duration delay = writes.book(System.nanoTime());
    if (!delay.isZero()) {
      wait.because("Waiting for the rate limit of agent '" + label + "'");
    }
    return loop.pause(delay);
  }

  private void callEnded(AgentMethod call, Status.Code code, long nanos) {
    monitor.callEnded(call, code);
    metrics.callEnded(label, call, code, nanos);
  }

  private void changed(AgentHealth before, AgentHealth now) {
    if (now.state() != before.state()) {
      boolean healthy = now.state() == AgentDeployment.State.HEALTHY;
      LOG.logf(
          healthy ? Logger.Level.INFO : Logger.Level.WARN,
          "Agent '%s' at %s is %s%s",
          label,
          settings.endpoint().text(),
          AgentMetrics.nameOf(now.state()),
          healthy ? "" : ": " + now.lastError());
    }
    if (!now.types().byName().equals(before.types().byName())) {
      LOG.infof("Agent '%s' lists the task types [%s]", label, text(now.types().types()));
    }
    onChange.run();
    changes.announce();
  }
}
