package turboprop.sandbox.up;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class CheckConfigCommandTest {
  @TempDir Path folder;

  @Test
  void sortsTheKeysOfASoundConfigurationAndShowsNoValue() throws IOException {
    String report =
        check(
            0,
            """
            logger: {level: 4, show-source: true}
            storage:
              container: data
              connection: {access-key: id, secret-key: hush}
              cache: {max_size_mbs: 10}
            """,
            "propeller: {workers: 40, rawoutput-prefix: 's3://raw/'}");
    assertThat(report)
        .isEqualTo(
            """
            Used:
              0.yaml: storage.container
              0.yaml: storage.connection.access-key
              0.yaml: storage.connection.secret-key
              1.yaml: propeller.rawoutput-prefix

            Ignored:
              0.yaml: logger
              0.yaml: storage.cache
              1.yaml: propeller.workers

            4 used, 3 ignored, 0 rejected.
            """);
  }

  @Test
  void reportsEveryWrongKeyAndStillSortsTheRest() throws IOException {
    String report =
        check(
            1,
            """
            flyteadmin: {MAXPARALLELISM: many, interruptible: perhaps, overwriteCache: true}
            task_resources: {limits: {cpu: lots}}
            plugins: {agent-service: {pollInterval: often}}
            turboprop: {clutser: east, kafka: {partitoins: 3}}
            """,
            "a: [",
            "logger: {level: 4}");
    assertThat(under("Used", report)).containsExactly("0.yaml: flyteadmin.overwriteCache");
    assertThat(under("Ignored", report)).containsExactly("2.yaml: logger");
    assertThat(under("Rejected", report))
        .map(line -> line.split(": ")[1])
        .containsExactlyInAnyOrder(
            "line 1",
            "flyteadmin.maxParallelism",
            "flyteadmin.interruptible",
            "task_resources.limits.cpu",
            "plugins.agent-service.pollInterval",
            "turboprop.clutser",
            "turboprop.kafka.partitoins");
  }

  @Test
  void aKeyThatItsSectionNeedsIsRejectedOnceAndLeavesTheSectionUnchecked() throws IOException {
    String report =
        check(
            1,
            """
            storage: {container: 's3://data', connection: {region: eu-west-1}}
            domains: [{name: Nameless}, {id: production}]
            """);
    assertThat(under("Rejected", report))
        .map(line -> line.split(": ")[1])
        .containsExactlyInAnyOrder("storage.container", "domains[0].id");
    assertThat(under("Not checked", report))
        .containsExactly("0.yaml: storage.connection.region", "0.yaml: domains[0].name");
    assertThat(under("Used", report)).containsExactly("0.yaml: domains[1].id");
  }

  private String check(int exitCode, String... texts) throws IOException {
    List<String> arguments = new ArrayList<>();
    for (int i = 0; i < texts.length; i++) {
      arguments.add(Files.writeString(folder.resolve(i + ".yaml"), texts[i]).toString());
    }
    var out = new StringWriter();
    int actual =
        new CommandLine(new CheckConfigCommand())
            .setOut(new PrintWriter(out))
            .execute(arguments.toArray(String[]::new));
    assertThat(actual).as(out.toString()).isEqualTo(exitCode);
    return out.toString().replace(folder + "/", "");
  }

  private static List<String> under(String heading, String report) {
    return report
        .lines()
        .dropWhile(line -> !line.startsWith(heading))
        .skip(1)
        .takeWhile(line -> !line.isEmpty())
        .map(String::strip)
        .toList();
  }
}
