package turboprop.gateway.pod.spec;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the placeholders in the command lines of a pod, and fills them in. */
public final class CommandLines {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{[^{}]*+}}");

  private CommandLines() {}

  public static List<String> placeholders(Pod pod) {
    return PodDraft.containers(pod.getSpec()).stream()
        .flatMap(
            container ->
                Stream.concat(container.getCommand().stream(), container.getArgs().stream()))
        .flatMap(word -> PLACEHOLDER.matcher(word).results().map(MatchResult::group))
        .distinct()
        .toList();
  }

  /**
   * The kubelet expands {@code $(NAME)} and {@code $$}, so a value's dollar signs are doubled.
   *
   * @param values one for each of {@link #placeholders}, in that order
   */
  public static Pod filled(Pod pod, List<String> values) {
    Map<String, String> texts = new HashMap<>();
    Iterator<String> next = values.iterator();
    for (String placeholder : placeholders(pod)) {
      String value = next.next();
      texts.put(placeholder, value.equals(placeholder) ? value : value.replace("$", "$$"));
    }
    UnaryOperator<String> fill =
        word ->
            PLACEHOLDER
                .matcher(word)
                .replaceAll(
                    match -> Matcher.quoteReplacement(texts.getOrDefault(match.group(), "")));
    Pod result = PodJson.copy(pod, Pod.class);
    for (Container container : PodDraft.containers(result.getSpec())) {
      container.getCommand().replaceAll(fill);
      container.getArgs().replaceAll(fill);
    }
    return result;
  }
}
