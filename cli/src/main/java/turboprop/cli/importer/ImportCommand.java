package turboprop.cli.importer;

import com.google.protobuf.Struct;
import com.google.protobuf.util.Values;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import turboprop.cli.CommandException;
import turboprop.cli.connection.AdminChannels;
import turboprop.cli.connection.AdminConnection;
import turboprop.cli.connection.AdminEndpoint;
import turboprop.cli.connection.TrustedCertificates;
import turboprop.cli.importer.ImportReport.CopyResult;
import turboprop.cli.importer.ImportReport.ItemKind;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.JsonLine;
import turboprop.cli.output.OutputOption;
import turboprop.cli.output.TextTable;

@Command(
    name = "import",
    description = {
      "Copy projects, attributes, tasks, workflows and launch plans from Flyte.",
      "It is safe to repeat, never changes the source, and leaves schedules off until --cut-over."
    },
    sortOptions = false)
public final class ImportCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Option(
      names = "--from",
      required = true,
      paramLabel = "HOST:PORT",
      description = "The source's gRPC address; put https:// before it for TLS.")
  private String from = "";

  @Option(
      names = "--from-token-file",
      paramLabel = "FILE",
      description = "A bearer token for the source. The file may be renewed during the import.")
  private @Nullable Path tokenFile;

  @Option(
      names = "--from-ca-file",
      paramLabel = "FILE",
      description = "The certificates to trust for the source, in PEM. Default: the JVM's")
  private @Nullable Path caFile;

  @Mixin private AdminConnection connection = new AdminConnection();
  @Mixin private OutputOption output = new OutputOption();

  @Option(
      names = "--project",
      paramLabel = "ID",
      description = "Only this project. Repeat it for several. Default: all")
  private List<String> projects = new ArrayList<>();

  @Option(names = "--dry-run", description = "Say what would be copied, and change nothing.")
  private boolean dryRun;

  @Option(
      names = "--out-of-order",
      description = "Copy a version even if that makes it the latest in place of a newer one.")
  private boolean outOfOrder;

  @Option(
      names = "--cut-over",
      description =
          "Only start the schedules that are active in the source. Stop its scheduler first.")
  private boolean cutOver;

  @Override
  public Integer call() {
    AdminEndpoint source = AdminEndpoint.parse(from);
    AdminEndpoint target = connection.endpoint();
    if (source.equals(target)) {
      throw new CommandException("%s is both source and target: use --endpoint".formatted(source));
    }
    if (caFile != null && !source.tls()) {
      throw new CommandException(
          "--from-ca-file is for TLS: put https:// before the address in --from");
    }
    Optional<TrustedCertificates> trust = Optional.ofNullable(caFile).map(TrustedCertificates::in);
    PrintWriter err = spec.commandLine().getErr();
    PrintWriter out = output.isJson() ? err : spec.commandLine().getOut();
    ImportReport report = new ImportReport(out, err, dryRun);
    ManagedChannel writing = connection.open();
    Optional<Supplier<String>> token =
        Optional.ofNullable(tokenFile).map(file -> () -> readToken(file));
    ManagedChannel reading = AdminChannels.open(source, trust, token);
    try {
      var importer =
          new Importer(
              new FlyteBackend(source.toString(), reading),
              new FlyteBackend(target.toString(), writing),
              report,
              Set.copyOf(projects),
              outOfOrder);
      if (cutOver) {
        importer.cutOver();
      } else {
        importer.copyCatalog();
      }
    } catch (CopyException failure) {
      // It belongs to no single item, as when a list call fails.
      throw new CommandException("Cannot go on: " + failure.getMessage());
    } finally {
      reading.shutdownNow();
      writing.shutdownNow();
    }
    summarise(report, out);
    if (output.isJson()) {
      output.line(JsonLine.of(counts(report)));
    }
    return report.hasFailures() ? ExitCode.SOFTWARE : ExitCode.OK;
  }

  /** Runs for each call, so that the file can be renewed during a long import. */
  private static String readToken(Path file) {
    try {
      String token = Files.readString(file).strip();
      if (!token.matches("\\p{Graph}+")) {
        throw new CommandException("%s must hold one token and nothing else".formatted(file));
      }
      return token;
    } catch (IOException e) {
      throw new CommandException("Cannot read a token from %s: %s".formatted(file, e));
    }
  }

  private static Struct counts(ImportReport report) {
    Struct.Builder all = Struct.newBuilder();
    for (ItemKind kind : ItemKind.values()) {
      Struct.Builder counts = Struct.newBuilder();
      for (CopyResult result : CopyResult.values()) {
        counts.putFields(DisplayText.of(result), Values.of((double) report.count(kind, result)));
      }
      all.putFields(DisplayText.of(kind), Values.of(counts.build()));
    }
    return all.build();
  }

  private void summarise(ImportReport report, PrintWriter out) {
    var table =
        new TextTable().row("KIND", dryRun ? "TO COPY" : "COPIED", "PRESENT", "HELD", "FAILED");
    for (ItemKind kind : cutOver ? List.of(ItemKind.SCHEDULE) : List.of(ItemKind.values())) {
      var counts =
          Arrays.stream(CopyResult.values()).map(it -> String.valueOf(report.count(kind, it)));
      table.row(Stream.concat(Stream.of(kind.noun()), counts).toArray(String[]::new));
    }
    out.println();
    out.println(table);
    if (!cutOver && report.count(ItemKind.SCHEDULE, CopyResult.HELD) > 0) {
      out.println("Schedules are off. Stop the source's scheduler, then repeat with --cut-over.");
    }
  }
}
