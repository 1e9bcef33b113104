package turboprop.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.util.Structs;
import com.google.protobuf.util.Values;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import turboprop.cli.CommandException;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.JsonLine;

/** What commands read from their arguments, and how they write other people's text. */
class TextTest {
  @ParameterizedTest
  @CsvSource({
    "http://a:81/console/projects/p/domains/d/executions/e, a:81",
    "http://a/console/projects/p/domains/d/executions/e/nodes?tab=log, a:80",
    "https://a/flyte/console/projects/p/domains/d/executions/e., a:443"
  })
  void aLinkNamesTheExecutionAndTheEndpoint(String link, String endpoint) {
    var command = command(link);
    assertThat(DisplayText.of(command.executionId())).isEqualTo("p/d/e");
    assertThat(command.connection.endpoint()).hasToString(endpoint);
  }

  @Test
  void theEndpointOptionBeatsALink() {
    var command =
        command("--endpoint", "b:1", "http://a/console/projects/p/domains/d/executions/e");
    command.executionId();
    assertThat(command.connection.endpoint()).hasToString("b:1");
  }

  @Test
  void anExecutionIsANameOrAPath() {

    assertThat(DisplayText.of(command("-p", "p", "-d", "d", "e").executionId())).isEqualTo("p/d/e");
    assertThat(DisplayText.of(command("p/d/e").executionId())).isEqualTo("p/d/e");
    assertThatThrownBy(() -> command("http://a").executionId())
        .isInstanceOf(CommandException.class);
  }

  @Test
  void aLogKeepsItsColoursAndNoOtherEscape() {
    assertThat(DisplayText.onlyColours("\033[1;31mred\033[0m\r\n\033[2J\033]52;c\007\u009b"))
        .isEqualTo("\033[1;31mred\033[0m\r\n\uFFFD[2J\uFFFD]52;c\uFFFD\uFFFD");
  }

  @Test
  void theLastLinesNeedNoFinalLineBreak() {
    assertThat(LogsCommand.startOfLast(1, "a\nb\n")).isEqualTo(2);
    assertThat(LogsCommand.startOfLast(2, "a\n\nb")).isEqualTo(2);
    assertThat(LogsCommand.startOfLast(9, "\na\n")).isZero();
    assertThat(LogsCommand.startOfLast(0, "a\n")).isEqualTo(2);
  }

  @Test
  void jsonHoldsAnyValueAndNoControlCharacter() {
    assertThat(JsonLine.of(Structs.of("n", Values.of(Double.NaN), "t", Values.of("\033\u009b"))))
        .isEqualTo("{\"n\":\"NaN\",\"t\":\"\\u001b\\u009b\"}");
  }

  private static ExecutionCommand command(String... arguments) {
    return CommandLine.populateCommand(new ExplainCommand(), arguments);
  }
}
