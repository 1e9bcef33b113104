package turboprop.gateway.runners.process.program;

import static java.util.Objects.requireNonNullElse;

import flyteidl.core.TaskTemplate;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.pod.spec.DeclaredPod;

/** The one container of a task's pod, which a process stands in for. */
public record TaskProgram(List<String> arguments, HostResources resources, DeclaredPod pod) {
  /** flytekit would install these with pip as the task starts. */
  static final String RUNTIME_PACKAGES = "_F_RUNTIME_PACKAGES";

  private static final String FAST_EXECUTE = "pyflyte-fast-execute";
  private static final Set<String> EXECUTE = Set.of("pyflyte-execute", "pyflyte-map-execute");

  /** These make a task from its template, or are flytekit's own. */
  private static final Set<String> RESOLVERS_WITHOUT_CODE =
      Set.of(
          "flytekit.core.python_customized_container_task.default_task_template_resolver",
          "flytekit.core.python_function_task.eager_failure_task_resolver");

  /** Throws {@link AttemptFailure} for a task that needs a real container. */
  public static TaskProgram of(Attempt attempt) {
    TaskTemplate template = attempt.template();
    try {
      DeclaredPod pod = DeclaredPod.of(attempt);
      if (template.getType().equals("raw-container") || pod.isRawContainer()) {
        throw refusal(template, "it is a raw container, which needs its image");
      }
      if (pod.spec().getContainers().size() != 1 || !pod.spec().getInitContainers().isEmpty()) {
        throw refusal(template, "its pod does not have exactly one container");
      }
      List<String> arguments =
          Stream.concat(pod.primary().getCommand().stream(), pod.primary().getArgs().stream())
              .toList();
      if (arguments.isEmpty()) {
        throw refusal(template, "it has no command");
      }
      return new TaskProgram(unpackingInPlace(arguments), HostResources.of(pod), pod);
    } catch (IllegalArgumentException e) {
      throw refusal(template, String.valueOf(e.getMessage()));
    }
  }

  public String image() {
    return requireNonNullElse(pod.primary().getImage(), "");
  }

  /** The archive of the task's code, if it was registered with one. */
  public Optional<String> code() {
    return arguments.get(0).equals(FAST_EXECUTE)
        ? after("--additional-distribution").stream().findFirst()
        : Optional.empty();
  }

  /** The resolver that loads the task, and its arguments. */
  public List<String> resolver() {
    return after("--resolver").stream().filter(word -> !word.equals("--")).toList();
  }

  /** True of a task that was registered with {@code --copy none}, for example. */
  public boolean expectsCodeInImage() {
    return EXECUTE.contains(arguments.get(0))
        && resolver().stream().noneMatch(RESOLVERS_WITHOUT_CODE::contains);
  }

  public List<String> runtimePackages() {
    return pod.primary().getEnv().stream()
        .filter(variable -> RUNTIME_PACKAGES.equals(variable.getName()))
        .flatMap(variable -> Stream.of(requireNonNullElse(variable.getValue(), "").split(" ")))
        .filter(name -> !name.isEmpty())
        .toList();
  }

  public static AttemptFailure refusal(TaskTemplate template, String cause) {
    return new AttemptFailure(
        TaskReports.permanentUserFailure(
            "BadTaskSpecification",
            "Cannot run task %s, of type '%s', as a local process: %s"
                .formatted(template.getId().getName(), template.getType(), cause)));
  }

  private List<String> after(String option) {
    int index = arguments.indexOf(option);
    return index < 0 ? List.of() : arguments.subList(index + 1, arguments.size());
  }

  /** Code that was to be unpacked in the image's /root goes to the attempt's own folder. */
  private static List<String> unpackingInPlace(List<String> arguments) {
    int option = arguments.indexOf("--dest-dir");
    if (!arguments.get(0).equals(FAST_EXECUTE) || option < 0 || option + 1 == arguments.size()) {
      return arguments;
    }
    List<String> changed = new ArrayList<>(arguments);
    changed.set(option + 1, ".");
    return List.copyOf(changed);
  }

  /**
   * What a task itself asks for, with memory in bytes and 0 for nothing. The platform's defaults
   * are sized for pods, and do not apply.
   */
  public record HostResources(long millicores, long memory, long gpus, long memoryLimit) {
    public static final HostResources NONE = new HostResources(0, 0, 0, 0);

    /** More than any host has, and small enough for every sum and for a cgroup. */
    private static final BigDecimal MOST = BigDecimal.valueOf(1L << 60);

    static HostResources of(DeclaredPod pod) {
      return new HostResources(
          whole(pod.request("cpu").map(cores -> cores.movePointRight(3))),
          whole(pod.request("memory")),
          whole(pod.request(DeclaredPod.GPU)),
          whole(pod.limit("memory")));
    }

    private static long whole(Optional<BigDecimal> amount) {
      return amount.orElse(BigDecimal.ZERO).min(MOST).setScale(0, RoundingMode.CEILING).longValue();
    }
  }
}
