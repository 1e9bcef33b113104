package turboprop.admin.launch.settings;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import turboprop.v1.ExplainExecutionResponse;
import turboprop.workflow.Text;

/** Keeps each choice that is made, for the user who later asks why. */
final class Explanation {
  private static final int MAX_VALUE_CHARS = 1000;

  private final List<ExplainExecutionResponse.Setting> settings = new ArrayList<>();

  /** Notes the choice and returns its value. */
  <T> T note(String name, Choice<T> choice, Function<T, String> text) {
    settings.add(
        ExplainExecutionResponse.Setting.newBuilder()
            .setName(name)
            .setValue(Text.shorten(text.apply(choice.value()), MAX_VALUE_CHARS))
            .setSource(choice.source())
            .build());
    return choice.value();
  }

  <T> T note(String name, Choice<T> choice) {
    return note(name, choice, String::valueOf);
  }

  /** Notes a choice of a list, with the texts of its items joined by the separator. */
  <T> List<T> noteList(
      String name, Choice<List<T>> choice, String separator, Function<T, String> text) {
    return note(name, choice, items -> String.join(separator, items.stream().map(text).toList()));
  }

  /** Notes the choice, if anybody made one, and returns its value or else the empty text. */
  String noteText(String name, Optional<Choice<String>> choice) {
    return choice.map(made -> note(name, made)).orElse("");
  }

  List<ExplainExecutionResponse.Setting> settings() {
    return List.copyOf(settings);
  }
}
