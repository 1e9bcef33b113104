package turboprop.admin.catalog.registry;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.MapEntry;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import flyteidl.admin.CreateWorkflowFailureReason;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.error.AlreadyExists;
import turboprop.admin.base.error.ApiError;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.workflow.Text;

/** The answer to registering an id a second time. */
final class DuplicateVersions {
  private static final int MAX_DIFFERENCES = 10;
  private static final int MAX_VALUE_LENGTH = 120;

  private DuplicateVersions() {}

  /** Clients take ALREADY_EXISTS for success, and look for "different structure" otherwise. */
  static ApiError refusal(Identifier id, Message stored, Message given) {
    var reason = CreateWorkflowFailureReason.newBuilder();
    if (stored.equals(given)) {
      reason.getExistsIdenticalStructureBuilder().setId(id);
      return new AlreadyExists(
          "The %s already exists, with identical structure".formatted(IdentifierRules.describe(id)),
          details(id, reason.build()));
    }
    reason.getExistsDifferentStructureBuilder().setId(id);
    List<String> differences = new ArrayList<>();
    compare("", stored, given, differences);
    return new InvalidRequest(
        "The %s already exists with different structure. Register it under a new version.%s"
            .formatted(IdentifierRules.describe(id), String.join("", differences)),
        details(id, reason.build()));
  }

  private static Message[] details(Identifier id, CreateWorkflowFailureReason reason) {
    return id.getResourceType() == ResourceType.WORKFLOW ? new Message[] {reason} : new Message[0];
  }

  private static void compare(
      String path, @Nullable Object stored, @Nullable Object given, List<String> found) {
    if (found.size() >= MAX_DIFFERENCES) {
      return;
    }
    if (stored instanceof Message before && given instanceof Message after) {
      Map<String, Object> was = parts(before);
      Map<String, Object> is = parts(after);
      var names = new LinkedHashSet<>(was.keySet());
      names.addAll(is.keySet());
      names.forEach(name -> compare(path + name, was.get(name), is.get(name), found));
    } else if (stored == null || !stored.equals(given)) {
      found.add("\n- %s: %s is now %s".formatted(path.substring(1), show(stored), show(given)));
    }
  }

  /** Each set field, list element and map value, under its step of the path. */
  private static Map<String, Object> parts(Message message) {
    Map<String, Object> parts = new LinkedHashMap<>();
    message.getAllFields().forEach((field, value) -> addParts(field, value, parts));
    return parts;
  }

  private static void addParts(FieldDescriptor field, Object value, Map<String, Object> parts) {
    if (!(value instanceof List<?> items)) {
      parts.put("." + field.getName(), value);
      return;
    }
    for (int i = 0; i < items.size(); i++) {
      if (items.get(i) instanceof MapEntry<?, ?> entry) {
        parts.put(".%s[%s]".formatted(field.getName(), entry.getKey()), entry.getValue());
      } else {
        parts.put(".%s[%d]".formatted(field.getName(), i), items.get(i));
      }
    }
  }

  private static String show(@Nullable Object value) {
    if (value == null) {
      return "unset";
    }
    String text =
        value instanceof Message message
            ? "{"
                + TextFormat.printer().emittingSingleLine(true).printToString(message).strip()
                + "}"
            : "'" + value + "'";
    return Text.shorten(text, MAX_VALUE_LENGTH);
  }
}
