package turboprop.gateway.pod.raw;

import flyteidl.core.DataLoadingConfig;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskTemplate;
import flyteidl.core.Variable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.workflow.Protos;

/**
 * Runs before and after a raw container. It exits with 0 if the pod may go on. A fault of the task
 * goes into {@code error.pb}, and any other failure to standard error; the gateway reads both.
 */
public final class Helper {
  /** The seconds after which it gives up. Without the variable, it takes as long as it needs. */
  public static final String TIMEOUT_VARIABLE = "TURBOPROP_HELPER_TIMEOUT";

  private static final String USAGE =
      """
      Usage: download FOLDER OUTPUT_PREFIX INPUTS_URI JSON|YAML|PROTO
             upload FOLDER OUTPUT_PREFIX TASK_TEMPLATE_URI RAW_PREFIX""";

  private final Function<String, PodTransfer> stores;
  private final PrintStream log;

  Helper(Function<String, PodTransfer> stores, PrintStream log) {
    this.stores = stores;
    this.log = log;
  }

  public static void main(String[] arguments) {
    var helper = new Helper(StoreProviders.podTransfers(System.getenv()), System.err);
    String seconds = System.getenv(TIMEOUT_VARIABLE);
    System.exit(
        seconds == null
            ? helper.run(List.of(arguments))
            : helper.runWithin(Duration.ofSeconds(Long.parseLong(seconds)), List.of(arguments)));
  }

  /** After a timeout the transfer goes on until the process exits. */
  int runWithin(Duration timeout, List<String> arguments) {
    return CompletableFuture.supplyAsync(() -> Optional.of(run(arguments)))
        .completeOnTimeout(Optional.empty(), timeout.toMillis(), TimeUnit.MILLISECONDS)
        .join()
        .orElseGet(
            () -> {
              log.printf(
                  "Cannot move the files within the %d s of plugins.k8s.co-pilot.timeout%n",
                  timeout.toSeconds());
              return 1;
            });
  }

  int run(List<String> arguments) {
    if (arguments.size() != 5 || !Set.of("download", "upload").contains(arguments.get(0))) {
      log.println(USAGE);
      return 2;
    }
    try {
      return transfer(arguments) ? 0 : 1;
    } catch (IOException | RuntimeException e) {
      log.printf("Cannot %s the files of %s: %s%n", arguments.get(0), arguments.get(1), e);
      return 1;
    }
  }

  private boolean transfer(List<String> arguments) throws IOException {
    Path folder = Path.of(arguments.get(1));
    String outputPrefix = arguments.get(2);
    String uri = arguments.get(3);
    String last = arguments.get(4);
    PodTransfer store = stores.apply(outputPrefix);
    try (InputStream content = stores.apply(uri).open(uri)) {
      if (arguments.get(0).equals("download")) {
        new RawInputs(stores)
            .download(
                Protos.parse(LiteralMap.parser(), content.readAllBytes()),
                folder,
                DataLoadingConfig.LiteralMapFormat.valueOf(last));
      } else {
        Map<String, Variable> declared =
            Protos.parse(TaskTemplate.parser(), content.readAllBytes())
                .getInterface()
                .getOutputs()
                .getVariablesMap();
        LiteralMap outputs = new RawOutputs(stores.apply(last), last).collect(declared, folder);
        store.write(outputPrefix + "/outputs.pb", outputs.toByteArray());
      }
      return true;
    } catch (TaskFault fault) {
      log.println(fault.getMessage());
      store.write(outputPrefix + "/error.pb", fault.document().toByteArray());
      return false;
    }
  }
}
