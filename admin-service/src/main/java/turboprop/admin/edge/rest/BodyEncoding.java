package turboprop.admin.edge.rest;

import com.google.protobuf.Message;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import turboprop.admin.edge.json.JsonWriter;
import turboprop.admin.edge.json.JsonWriter.Names;

/** The forms of a body. As in Flyte, names are snake_case only for a client that says JSON. */
enum BodyEncoding {
  JSON,
  CAMEL_CASE_JSON,
  PROTOBUF;

  static BodyEncoding ofRequest(@Nullable String contentType) {
    return namedIn(contentType).orElse(CAMEL_CASE_JSON);
  }

  static BodyEncoding ofReply(@Nullable String accept, @Nullable String contentType) {
    return namedIn(accept).orElseGet(() -> ofRequest(contentType));
  }

  String mediaType() {
    return this == PROTOBUF ? "application/octet-stream" : "application/json";
  }

  byte[] write(Message message) {
    return switch (this) {
      case JSON -> JsonWriter.write(message, Names.SNAKE_CASE);
      case CAMEL_CASE_JSON -> JsonWriter.write(message, Names.CAMEL_CASE);
      case PROTOBUF -> message.toByteArray();
    };
  }

  private static Optional<BodyEncoding> namedIn(@Nullable String header) {
    for (String item : header == null ? new String[0] : header.split(",")) {
      String type = item.split(";", 2)[0].strip().toLowerCase(Locale.ROOT);
      if (type.equals(JSON.mediaType())) {
        return Optional.of(JSON);
      }
      if (type.equals(PROTOBUF.mediaType())) {
        return Optional.of(PROTOBUF);
      }
    }
    return Optional.empty();
  }
}
