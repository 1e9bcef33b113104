package turboprop.gateway.agent;

import com.google.protobuf.Timestamp;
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
import turboprop.gateway.runner.Slot;
import turboprop.gateway.runner.Slots;
import turboprop.gateway.runner.Wait;
import turboprop.gateway.task.Attempt;
import turboprop.gateway.task.AttemptFailure;
import turboprop.gateway.task.Reports;
import turboprop.runtime.config.HeapLimits;
import turboprop.v1.AgentDeployment;
import turboprop.v1.AgentDeployment.TaskType;

/**
 * One agent endpoint, with the thread, connection, health and limits that it shares with no other.
 */
final class Deployment {
  private static final Logger LOG = Logger.getLogger(Deployment.class);

  /** Its name, qualified with its plugin's if another deployment has the same. */
  final String label;

  final DeploymentSettings settings;
  final PluginSettings plugin;
  final AgentSettings limits;
  final Loop loop;
  final AgentChannel channel;
  final Monitor monitor;
  final CallQueue polls;
  final CallQueue deletes;
  final Slots starts;

  /** The async jobs that this gateway watches. */
  final AtomicInteger jobs = new AtomicInteger();

  private final Slots inputBytes = new Slots(HeapLimits.CALL_INPUT_BYTES, InstantSource.system());
  private final Pace writes;
  private final Changes changes = new Changes();
  private final AgentMetrics metrics;
  private final Runnable onChange;

  Deployment(
      String label,
      DeploymentSettings settings,
      PluginSettings plugin,
      AgentSettings limits,
      ListingFile listingFile,
      AgentMetrics metrics,
      Runnable onChange) {
    this.label = label;
    this.settings = settings;
    this.plugin = plugin;
    this.limits = limits;
    this.metrics = metrics;
    this.onChange = onChange;
    this.loop = new Loop(label);
    this.channel = new AgentChannel(settings, limits, loop.netty(), this::callEnded);
    this.monitor =
        new Monitor(loop, channel, listingFile, plugin.discoveryInterval(), this::changed);
    this.writes = new Pace(plugin.writeRate(), System.nanoTime());
    this.polls =
        new CallQueue(
            loop, new Pace(plugin.readRate(), System.nanoTime()), limits.maxPollsInFlight());
    this.deletes = new CallQueue(loop, writes, limits.maxPollsInFlight());
    this.starts = new Slots(limits.maxStartsInFlight(), InstantSource.system());
  }

  /** Waits until the agent is there and has room for one more Create or sync call. */
  Uni<Slot> admit(Attempt attempt, Wait wait) {
    return whenReachable(wait)
        .chain(() -> roomForInputs(attempt, wait))
        .chain(inputs -> roomForCall(attempt, wait).map(call -> call.and(inputs)))
        .call(() -> withinRate(wait))
        .call(() -> whenReachable(wait));
  }

  /** The listing decides, by any version of the type if need be, and otherwise the settings. */
  boolean isSync(TaskTemplate task) {
    Listing listing = monitor.health().types();
    return listing
        .find(task.getType(), task.getTaskTypeVersion())
        .or(() -> listing.versionsOf(task.getType()).stream().findFirst())
        .map(TaskType::getSync)
        .orElseGet(() -> limits.syncTypes().contains(task.getType()));
  }

  String absence() {
    Health health = monitor.health();
    return health.state() == AgentDeployment.State.UNKNOWN
        ? "Waiting for a first answer from agent '%s'".formatted(label)
        : "Waiting for agent '%s' at %s, which is unreachable"
            .formatted(label, settings.endpoint().text());
  }

  AgentDeployment describe() {
    Health health = monitor.health();
    var description =
        AgentDeployment.newBuilder()
            .setName(label)
            .setEndpoint(settings.endpoint().text())
            .setState(health.state())
            .addAllTaskTypes(taskTypes(health.types()))
            .setLastError(health.lastError());
    monitor
        .lastContact()
        .map(at -> Timestamp.newBuilder().setSeconds(at.getEpochSecond()).setNanos(at.getNano()))
        .ifPresent(description::setLastContact);
    return description.build();
  }

  void close() {
    monitor.stop();
    channel.close();
    loop.close();
  }

  static String text(List<TaskType> types) {
    return types.stream()
        .map(
            type ->
                type.getName()
                    + (type.getVersion() == 0 ? "" : " v" + type.getVersion())
                    + (type.getSync() ? " (sync)" : ""))
        .collect(Collectors.joining(", "));
  }

  /** What it lists, and what the configuration gives it besides. */
  private List<TaskType> taskTypes(Listing listing) {
    boolean isDefault = settings.name().equals(plugin.plugin().defaultDeployment());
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
  private Uni<Slot> roomForInputs(Attempt attempt, Wait wait) {
    long bytes = attempt.launch().getInputs().getBlob().getSize();
    String reason = "Waiting for other calls with large inputs to agent '" + label + "'";
    return bytes == 0
        ? Uni.createFrom().item(Slot.NONE)
        : inputBytes.reserve(attempt, bytes, wait, reason);
  }

  private Uni<Slot> roomForCall(Attempt attempt, Wait wait) {
    return starts.reserve(attempt, wait, "Waiting for a free call to agent '" + label + "'");
  }

  private Uni<Void> whenReachable(Wait wait) {
    if (monitor.health().isReachable()) {
      return Uni.createFrom().voidItem();
    }
    monitor.hurry();
    return changes
        .until(() -> isReachableOrExplain(wait), limits.unreachableWait())
        .invoke(this::requireReachable);
  }

  private boolean isReachableOrExplain(Wait wait) {
    boolean reachable = monitor.health().isReachable();
    if (!reachable) {
      wait.because(absence());
    }
    return reachable;
  }

  private void requireReachable() {
    Health health = monitor.health();
    if (!health.isReachable()) {
      throw new AttemptFailure(
          Reports.retryableSystemFailure(
              Verdicts.UNAVAILABLE,
              "Cannot reach agent '%s' at %s: %s"
                  .formatted(label, settings.endpoint().text(), health.lastError())));
    }
  }

  private Uni<Void> withinRate(Wait wait) {
    Duration delay = writes.book(System.nanoTime());
    if (!delay.isZero()) {
      wait.because("Waiting for the rate limit of agent '" + label + "'");
    }
    return loop.pause(delay);
  }

  private void callEnded(Call call, Status.Code code, long nanos) {
    monitor.callEnded(call, code);
    metrics.callEnded(label, call, code, nanos);
  }

  private void changed(Health before, Health now) {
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
