package turboprop.gateway.runners.process.files;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code turboprop_build.py} has left in an image's folder. */
public record BuiltImage(Path folder, JsonObject result) {
  static final String READY = "ready.json";
  static final String COMPLETE = "complete";

  private static final Pattern REFERENCE = Pattern.compile("\\$(?:(\\w+)|\\{(\\w+)})");

  /** Opens a built image and marks it as used. Empty if it or its environment is missing. */
  public static Optional<BuiltImage> use(Path folder) throws IOException {
    Path ready = folder.resolve(READY);
    try {
      var image = new BuiltImage(folder, new JsonObject(Files.readString(ready)));
      FileTime now = FileTime.from(Instant.now());
      Files.setLastModifiedTime(ready, now);
      Optional<Path> environment = image.environment();
      if (environment.isPresent()) {
        Files.setLastModifiedTime(environment.get().resolve(COMPLETE), now);
        // It is a link, to an interpreter that may have been uninstalled.
        Files.readAttributes(environment.get().resolve("bin/python"), "size");
      }
      return Optional.of(image);
    } catch (NoSuchFileException e) {
      if (!ready.toString().equals(e.getFile())) {
        Files.deleteIfExists(ready);
      }
      return Optional.empty();
    }
  }

  public static LocalLog log(Path folder) {
    return new LocalLog(folder.resolve("build.log"));
  }

  /** Missing if the image turned out to be no ImageSpec. */
  public Optional<Path> environment() {
    return Optional.ofNullable(result.getString("environment")).map(Path::of);
  }

  public Optional<Path> source() {
    return Optional.ofNullable(result.getString("source")).map(Path::of);
  }

  public boolean isImageSpec() {
    return result.getString("id") != null;
  }

  /** The build's log, for the attempt that caused the build. Its own log starts with it. */
  public Optional<Path> logFor(AttemptFolder attempt) {
    return attempt.path().toString().equals(result.getString("attempt"))
        ? Optional.of(log(folder).path())
        : Optional.empty();
  }

  /** As in a Dockerfile, {@code $NAME} in a value stands for what the variable was before. */
  public Map<String, String> variables(Map<String, String> before) {
    Map<String, String> variables = new HashMap<>();
    for (Map.Entry<String, Object> variable : result.getJsonObject("env", new JsonObject())) {
      String value =
          REFERENCE
              .matcher(String.valueOf(variable.getValue()))
              .replaceAll(
                  match -> {
                    String name = match.group(1) != null ? match.group(1) : match.group(2);
                    return Matcher.quoteReplacement(before.getOrDefault(name, ""));
                  });
      variables.put(variable.getKey(), value);
    }
    if (isImageSpec()) {
      // ImageSpec.is_container() compares this.
      variables.put("_F_IMG_ID", result.getString("id"));
    }
    return variables;
  }

  /** The parts of the ImageSpec that need a real image. */
  public List<String> ignored() {
    List<String> parts = new ArrayList<>();
    result.getJsonArray("ignored", new JsonArray()).forEach(part -> parts.add(part.toString()));
    String base = result.getString("base_image");
    if (base != null && !base.isEmpty()) {
      parts.add("base_image (" + base + ")");
    }
    return parts;
  }
}
