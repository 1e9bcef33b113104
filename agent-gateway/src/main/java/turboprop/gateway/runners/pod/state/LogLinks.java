package turboprop.gateway.runners.pod.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static turboprop.gateway.runners.pod.state.ContainerStates.text;

import flyteidl.core.Identifier;
import flyteidl.core.TaskLog;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Links from an attempt to its logs in other systems, from Flyte's {@code plugins.logs}.
 *
 * @param onRequest for tasks whose config lists the key under {@code link_type}
 * @param ofMaps replace these for the elements of legacy maps
 * @param forAllMaps whether they do so for the elements of array nodes too
 */
public record LogLinks(
    List<TaskLog> templates,
    Map<String, List<TaskLog>> onRequest,
    Optional<LogLinks> ofMaps,
    boolean forAllMaps) {
  private static final Pattern VARIABLE = Pattern.compile("\\{\\{\\s*+[.$]([^\\s{}]++)\\s*+}}");

  public static LogLinks read(Configuration configuration) {
    Section maps = configuration.section("plugins.k8s-array.logs.config");
    return read(
        configuration.section("plugins.logs"),
        maps.isPresent() ? Optional.of(read(maps, Optional.empty(), false)) : Optional.empty(),
        configuration.section("propeller.array-node-config").bool("use-map-plugin-logs", false));
  }

  private static LogLinks read(Section logs, Optional<LogLinks> ofMaps, boolean forAllMaps) {
    String kubernetes =
        logs.string("kubernetes-url", "")
            + "/#!/log/{{.namespace}}/{{.podName}}/pod?namespace={{.namespace}}";
    String cloudwatch =
        "https://console.aws.amazon.com/cloudwatch/home?region=%s#logEventViewer:group=%s;stream=var.log.containers.{{.podName}}_{{.namespace}}_{{.containerName}}-{{.containerId}}.log"
            .formatted(
                logs.string("cloudwatch-region", ""), logs.string("cloudwatch-log-group", ""));
    String stackdriver =
        "https://console.cloud.google.com/logs/viewer?project=%s&resource=%s&advancedFilter=resource.labels.pod_name%%3D{{.podName}}"
            .formatted(
                logs.string("gcp-project", ""), logs.string("stackdriver-logresourcename", ""));
    List<TaskLog> templates = new ArrayList<>();
    builtIn(logs, "kubernetes", "Kubernetes Logs", kubernetes).ifPresent(templates::add);
    builtIn(logs, "cloudwatch", "Cloudwatch Logs", cloudwatch).ifPresent(templates::add);
    builtIn(logs, "stackdriver", "Stackdriver Logs", stackdriver).ifPresent(templates::add);
    logs.sections("templates").forEach(section -> templates.addAll(configured(section)));
    Map<String, List<TaskLog>> onRequest = new HashMap<>();
    logs.sectionMap("dynamic-log-links")
        .forEach((name, section) -> onRequest.put(name, configured(section)));
    return new LogLinks(List.copyOf(templates), Map.copyOf(onRequest), ofMaps, forAllMaps);
  }

  /** Until the task has started, only the links that ask to be shown then. */
  public List<TaskLog> of(Attempt attempt, Pod pod, Instant now) {
    if (ofMaps.isPresent()
        && attempt.id().hasElement()
        && (forAllMaps || attempt.launch().getAppendsIndex())) {
      return ofMaps.get().of(attempt, pod, now);
    }
    Stream<TaskLog> requested =
        Stream.of(attempt.template().getConfigOrDefault("link_type", "").split(","))
            .flatMap(name -> onRequest.getOrDefault(name.strip(), List.of()).stream());
    List<TaskLog> shown =
        Stream.concat(templates.stream(), requested)
            .filter(link -> link.getShowWhilePending() || ContainerStates.primaryHasStarted(pod))
            .toList();
    Map<String, String> values = shown.isEmpty() ? Map.of() : values(attempt, pod, now);
    return shown.stream()
        .map(link -> link.toBuilder().setUri(filled(link.getUri(), values)).build())
        .toList();
  }

  private static Optional<TaskLog> builtIn(Section logs, String system, String name, String usual) {
    String uri = logs.nonEmptyString(system + "-template-uri").orElse(usual);
    return logs.bool(system + "-enabled", false)
        ? Optional.of(
            TaskLog.newBuilder()
                .setName(name)
                .setUri(uri)
                .setMessageFormat(TaskLog.MessageFormat.JSON)
                .build())
        : Optional.empty();
  }

  private static List<TaskLog> configured(Section section) {
    TaskLog link =
        TaskLog.newBuilder()
            .setName(section.string("displayName", "Logs"))
            .setMessageFormat(
                section
                    .value("messageFormat", LogLinks::format)
                    .orElse(TaskLog.MessageFormat.UNKNOWN))
            .setShowWhilePending(section.bool("showWhilePending", false))
            .setHideOnceFinished(section.bool("hideOnceFinished", false))
            .build();
    return section.strings("templateUris").stream()
        .map(uri -> link.toBuilder().setUri(uri).build())
        .toList();
  }

  private static TaskLog.MessageFormat format(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "0", "unknown" -> TaskLog.MessageFormat.UNKNOWN;
      case "1", "csv" -> TaskLog.MessageFormat.CSV;
      case "2", "json" -> TaskLog.MessageFormat.JSON;
      default ->
          throw new IllegalArgumentException("must be unknown, csv or json, got '" + text + "'");
    };
  }

  /** Values are escaped, so that a task's name cannot change where a link leads. */
  private static String filled(String template, Map<String, String> values) {
    return VARIABLE
        .matcher(template)
        .replaceAll(
            match -> {
              String value = values.get(match.group(1));
              return Matcher.quoteReplacement(
                  value == null
                      ? match.group()
                      : URLEncoder.encode(value, UTF_8).replace("+", "%20").replace("%3A", ":"));
            });
  }

  private static Map<String, String> values(Attempt attempt, Pod pod, Instant now) {
    Instant start = ContainerStates.time(pod.getMetadata().getCreationTimestamp()).orElse(now);
    // While the task runs, a link's time range must reach into the future, and must not change.
    Instant finish =
        ContainerStates.haveStopped(pod)
            ? ContainerStates.exits(pod).stream()
                .flatMap(exit -> exit.at().stream())
                .max(Comparator.naturalOrder())
                .orElse(now)
                .plusSeconds(1)
            : start.plus(Duration.ofDays(30));
    Identifier task = attempt.template().getId();
    WorkflowExecutionIdentifier execution = attempt.execution().getId();
    Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    values.put("podName", pod.getMetadata().getName());
    values.put("podUID", text(pod.getMetadata().getUid()));
    values.put("namespace", pod.getMetadata().getNamespace());
    values.put("containerName", PodMetadata.primary(pod));
    values.put(
        "containerId",
        ContainerStates.primary(pod)
            .map(ContainerStatus::getContainerID)
            .orElse("")
            .replaceFirst(".*://", ""));
    values.put("hostname", text(pod.getSpec().getHostname()));
    values.put("nodeName", text(pod.getSpec().getNodeName()));
    values.put("podRFC3339StartTime", start.toString());
    values.put("podRFC3339FinishTime", finish.toString());
    values.put("podUnixStartTime", Long.toString(start.getEpochSecond()));
    values.put("podUnixFinishTime", Long.toString(finish.getEpochSecond()));
    values.put("generatedName", attempt.name());
    values.put("nodeID", attempt.id().getNodeId());
    values.put("taskRetryAttempt", Integer.toUnsignedString(attempt.id().getAttempt()));
    values.put("subtaskExecutionIndex", Integer.toUnsignedString(attempt.id().getElement()));
    values.put("subtaskRetryAttempt", Integer.toUnsignedString(attempt.id().getAttempt()));
    values.put("taskID", task.getName());
    values.put("taskVersion", task.getVersion());
    values.put("taskProject", task.getProject());
    values.put("taskDomain", task.getDomain());
    values.put("executionName", execution.getName());
    values.put("executionProject", execution.getProject());
    values.put("executionDomain", execution.getDomain());
    attempt
        .template()
        .getConfigMap()
        .forEach((key, value) -> values.put("taskConfig." + key, value));
    return values;
  }
}
