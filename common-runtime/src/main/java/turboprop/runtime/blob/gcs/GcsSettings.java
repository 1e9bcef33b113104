package turboprop.runtime.blob.gcs;

import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.stream.Stream;
import turboprop.runtime.blob.bucket.StowConfig;
import turboprop.runtime.config.Section;

/** The bucket in Flyte's {@code storage} section, and how services and signed URLs reach it. */
record GcsSettings(String bucket, GcsAccess own, GcsAccess forClients) {
  static GcsSettings of(Section storage) {
    String bucket = storage.requiredString("container");
    if (!bucket.matches("[a-z0-9][a-z0-9_.-]{1,220}[a-z0-9]")) {
      throw storage.invalid("container", "must be a bucket's bare name, got '" + bucket + "'");
    }
    return new GcsSettings(
        bucket, access(StowConfig.forServices(storage)), access(StowConfig.forSignedUrls(storage)));
  }

  private static GcsAccess access(StowConfig config) {
    return new GcsAccess(
        config.endpoint().orElse(GcsAccess.GOOGLE),
        config.secret(GcsSettings::checkedKey, "json"),
        config.value(text -> text, "project_id"),
        config
            .value(text -> List.of(text.split("[,\\s]+")), "scopes")
            .orElse(GcsAccess.DEFAULT_SCOPES));
  }

  /** The error quotes nothing, as the text is a secret. */
  private static String checkedKey(String text) {
    if (!isKey(text)) {
      throw new IllegalArgumentException(
          "must be the JSON text of a service account's key. For other credentials, leave it"
              + " empty and set GOOGLE_APPLICATION_CREDENTIALS");
    }
    return text;
  }

  private static boolean isKey(String text) {
    try {
      var fields = new JsonObject(text).getMap();
      return "service_account".equals(fields.get("type"))
          && Stream.of("client_id", "client_email", "private_key_id", "private_key")
              .allMatch(name -> fields.get(name) instanceof String);
    } catch (DecodeException e) {
      return false;
    }
  }
}
