package turboprop.gateway.pod.raw;

import flyteidl.core.DataLoadingConfig;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskTemplate;
import flyteidl.core.Variable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.workflow.Protos;

/**
 * Runs before and after a raw container. It exits with 0 if the pod may go on. A fault of the task
 * goes into {@code error.pb}, and any other failure to standard error; the gateway reads both.
 */
public final class Helper {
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
    System.exit(
        new Helper(StoreProviders.podTransfers(System.getenv()), System.err)
            .run(List.of(arguments)));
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
