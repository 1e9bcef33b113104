package turboprop.gateway.pod.spec;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.deser.DeserializationProblemHandler;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.config.ValueParsers;

/** Lets the Kubernetes objects in settings have the forms that Flyte converts in its files. */
final class WeakPodSettings extends DeserializationProblemHandler {
  static ObjectMapper mapperLike(ObjectMapper strict) {
    return strict
        .copy()
        .enable(DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
        .enable(DeserializationFeature.ACCEPT_EMPTY_STRING_AS_NULL_OBJECT)
        .addHandler(new WeakPodSettings());
  }

  @Override
  public Object handleWeirdStringValue(
      DeserializationContext context, Class<?> type, String text, String message) {
    return type == Boolean.class ? ValueParsers.bool(text) : NOT_HANDLED;
  }

  /** A map may be written as a list of maps. */
  @Override
  public @Nullable Object handleUnexpectedToken(
      DeserializationContext context,
      JavaType type,
      JsonToken token,
      JsonParser parser,
      String message)
      throws IOException {
    if (token != JsonToken.START_ARRAY || !type.isMapLikeType()) {
      return NOT_HANDLED;
    }
    ObjectNode merged = context.getNodeFactory().objectNode();
    for (JsonNode entry : context.readTree(parser)) {
      if (!(entry instanceof ObjectNode map)) {
        return NOT_HANDLED;
      }
      merged.setAll(map);
    }
    return context.readTreeAsValue(merged, type);
  }
}
