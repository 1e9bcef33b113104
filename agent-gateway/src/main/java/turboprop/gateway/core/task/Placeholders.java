package turboprop.gateway.core.task;

import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Fills in the placeholders of a command line, such as {@code {{.outputPrefix}}}. Each argument is
 * read once, so a value that looks like a placeholder stays text. Unknown ones stay as they are.
 */
final class Placeholders {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{\\s*+[.$]([^\\s{}]++)\\s*+}}");
  private static final String NAMED_INPUT = "inputs.";

  /** What flytekit takes for "no checkpoint". An empty argument would not survive a shell. */
  private static final String NO_CHECKPOINT = "\"\"";

  private final List<String> arguments;
  private final Set<String> names;

  Placeholders(List<String> arguments) {
    this.arguments = List.copyOf(arguments);
    this.names =
        arguments.stream()
            .flatMap(argument -> PLACEHOLDER.matcher(argument).results())
            .map(match -> match.group(1).toLowerCase(Locale.ROOT))
            .collect(Collectors.toSet());
  }

  boolean mentionInputsFile() {
    return names.contains("input") || names.contains("inputprefix");
  }

  boolean mentionTemplateFile() {
    return names.contains("tasktemplatepath");
  }

  boolean mentionInputValues() {
    return names.stream().anyMatch(name -> name.startsWith(NAMED_INPUT));
  }

  /** Throws {@link AttemptFailure} for an input that is missing or has no text form. */
  List<String> fill(Attempt attempt, AttemptPaths layout, LiteralMap inputs) {
    Function<MatchResult, String> value =
        match ->
            Matcher.quoteReplacement(
                input(match.group(1), inputs)
                    .or(() -> setting(match.group(1), attempt, layout))
                    .orElse(match.group()));
    return arguments.stream().map(text -> PLACEHOLDER.matcher(text).replaceAll(value)).toList();
  }

  private static Optional<String> setting(String name, Attempt attempt, AttemptPaths layout) {
    String previous = attempt.launch().getPreviousCheckpointUri();
    return Optional.ofNullable(
        switch (name.toLowerCase(Locale.ROOT)) {
          case "input" -> layout.inputs();
          case "inputprefix", "outputprefix" -> layout.folder();
          case "rawoutputdataprefix" -> layout.rawOutputPrefix();
          case "checkpointoutputprefix" -> layout.checkpoints();
          case "prevcheckpointprefix" -> previous.isEmpty() ? NO_CHECKPOINT : previous;
          case "perretryuniquekey" ->
              attempt.name().replaceFirst("^[^A-Za-z]+", "a").replaceAll("[^A-Za-z0-9_]+", "_");
          case "tasktemplatepath" -> layout.template();
          case "namespace" -> attempt.settings().getNamespace();
          default -> null;
        });
  }

  private static Optional<String> input(String placeholder, LiteralMap inputs) {
    if (!placeholder.toLowerCase(Locale.ROOT).startsWith(NAMED_INPUT)) {
      return Optional.empty();
    }
    String name = placeholder.substring(NAMED_INPUT.length());
    Literal value = inputs.getLiteralsMap().get(name);
    if (value == null) {
      throw unusable(name, "the task has no such input");
    }
    try {
      return Optional.of(LiteralText.of(value));
    } catch (IllegalArgumentException e) {
      throw unusable(name, String.valueOf(e.getMessage()));
    }
  }

  private static AttemptFailure unusable(String input, String cause) {
    return new AttemptFailure(
        TaskReports.permanentUserFailure(
            "BadTaskSpecification",
            "Cannot put input '%s' on the command line: %s".formatted(input, cause)));
  }
}
