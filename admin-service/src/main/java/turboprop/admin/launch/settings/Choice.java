package turboprop.admin.launch.settings;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** A setting's value and its source, which completes "from ...", as in "the launch plan". */
public record Choice<T>(T value, String source) {
  static final String REQUEST = "the request";
  static final String PARENT = "the parent execution";
  static final String PLAN = "the launch plan";
  static final String CONFIGURATION = "the server's configuration";
  static final String ATTRIBUTE = "the attribute";
  static final String DEFAULT = "the default";

  /** Joins parts of a precedence list. */
  @SafeVarargs
  @SuppressWarnings("varargs")
  static <T> List<Choice<T>> inOrder(List<Choice<T>>... parts) {
    return Arrays.stream(parts).flatMap(List::stream).toList();
  }

  /** The same part of each entry. */
  static <S, T> List<Choice<T>> each(List<Choice<S>> entries, Function<S, T> part) {
    return entries.stream().map(entry -> entry.map(part)).toList();
  }

  static <T> Optional<Choice<T>> first(List<Choice<T>> strongestFirst, Predicate<T> isSet) {
    return strongestFirst.stream().filter(choice -> isSet.test(choice.value)).findFirst();
  }

  static Optional<Choice<String>> firstText(List<Choice<String>> strongestFirst) {
    return first(strongestFirst, text -> !text.isEmpty());
  }

  <R> Choice<R> map(Function<T, R> change) {
    return new Choice<>(change.apply(value), source);
  }
}
