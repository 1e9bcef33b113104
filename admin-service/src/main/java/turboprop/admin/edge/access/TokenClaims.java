package turboprop.admin.edge.access;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import com.google.protobuf.util.JsonFormat;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.error.Unauthenticated;

/** A verified token's payload. A claim of an unexpected type counts as absent. */
public record TokenClaims(Struct all) {
  private static final double MAX_SECONDS = 1e15;

  /** Throws {@link Unauthenticated} unless the text is a JSON object. */
  public static TokenClaims parse(String json) {
    try {
      var all = Struct.newBuilder();
      JsonFormat.parser().merge(json, all);
      return new TokenClaims(all.build());
    } catch (InvalidProtocolBufferException e) {
      throw new Unauthenticated("The token's claims cannot be read");
    }
  }

  public String json() {
    try {
      return JsonFormat.printer().omittingInsignificantWhitespace().print(all);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("Cannot write claims as JSON", e);
    }
  }

  /** A claim in seconds since 1970. */
  public Optional<Instant> time(String name) {
    return find(all, name)
        .filter(Value::hasNumberValue)
        .map(Value::getNumberValue)
        .filter(seconds -> Math.abs(seconds) < MAX_SECONDS)
        .map(seconds -> Instant.ofEpochSecond(seconds.longValue()));
  }

  public String text(String name) {
    return find(all, name).map(Value::getStringValue).orElse("");
  }

  /** The texts of a claim that is one text, or a list of them. */
  public List<String> texts(String name) {
    return find(all, name).stream()
        .flatMap(
            value ->
                value.hasListValue()
                    ? value.getListValue().getValuesList().stream()
                    : Stream.of(value))
        .filter(Value::hasStringValue)
        .map(Value::getStringValue)
        .toList();
  }

  /** As {@link #texts}, each split at its spaces, which is how OAuth writes scopes. */
  public List<String> words(String name) {
    return texts(name).stream().flatMap(text -> Stream.of(text.split(" ", -1))).toList();
  }

  /** A payload with only the named claims. A nested claim is copied under its dotted name. */
  Struct only(Stream<String> names) {
    Struct.Builder kept = Struct.newBuilder();
    names.forEach(name -> find(all, name).ifPresent(value -> kept.putFields(name, value)));
    return kept.build();
  }

  /** Tries the name as it is, since it may be a URL, and then as a dotted path into objects. */
  private static Optional<Value> find(Struct object, String name) {
    if (object.containsFields(name)) {
      return Optional.of(object.getFieldsOrThrow(name));
    }
    int dot = name.indexOf('.');
    return dot < 0
        ? Optional.empty()
        : find(object, name.substring(0, dot))
            .flatMap(inner -> find(inner.getStructValue(), name.substring(dot + 1)));
  }
}
