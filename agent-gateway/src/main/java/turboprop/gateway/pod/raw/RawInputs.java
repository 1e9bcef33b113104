package turboprop.gateway.pod.raw;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import flyteidl.core.Blob;
import flyteidl.core.BlobType;
import flyteidl.core.DataLoadingConfig;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.Primitive;
import flyteidl.core.Scalar;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import turboprop.gateway.core.task.LiteralText;
import turboprop.runtime.blob.PodTransfer;
import turboprop.workflow.Protos;
import turboprop.workflow.types.Literals;

/** Lays a task's inputs out in a folder: a file per value, and a folder per list or map. */
record RawInputs(Function<String, PodTransfer> stores) {
  private static final Pattern FILE_NAME = Pattern.compile("(?!\\.\\.?$)[^/\\x00]{1,255}");
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  /** Also writes all values into {@code inputs.pb} and a text file, with blobs as local paths. */
  void download(LiteralMap inputs, Path folder, DataLoadingConfig.LiteralMapFormat format)
      throws IOException {
    Files.createDirectories(folder);
    LiteralMap.Builder local = LiteralMap.newBuilder();
    ObjectNode summary = NODES.objectNode();
    for (Map.Entry<String, Literal> input : new TreeMap<>(inputs.getLiteralsMap()).entrySet()) {
      try {
        Literal placed = place(input.getValue(), child(folder, input.getKey()));
        local.putLiterals(input.getKey(), placed);
        summary.set(input.getKey(), summary(placed));
      } catch (NoSuchFileException e) {
        throw TaskFault.badInput(input.getKey(), e.getFile() + " does not exist");
      } catch (IllegalArgumentException e) {
        throw TaskFault.badInput(input.getKey(), String.valueOf(e.getMessage()));
      }
    }
    Files.write(folder.resolve("inputs.pb"), local.build().toByteArray());
    switch (format) {
      case JSON -> new ObjectMapper().writeValue(folder.resolve("inputs.json").toFile(), summary);
      case YAML -> new YAMLMapper().writeValue(folder.resolve("inputs.yaml").toFile(), summary);
      case PROTO, UNRECOGNIZED -> {}
    }
  }

  /** Gives the value as the container is to see it. */
  private Literal place(Literal wrapped, Path path) throws IOException {
    Literal value = Literals.unwrap(wrapped);
    if (value.hasOffloadedMetadata()) {
      String uri = value.getOffloadedMetadata().getUri();
      try (InputStream content = stores.apply(uri).open(uri)) {
        return place(Protos.parse(Literal.parser(), content.readAllBytes()), path);
      }
    }
    if (value.hasCollection()) {
      Files.createDirectories(path);
      List<Literal> placed = new ArrayList<>();
      for (Literal element : value.getCollection().getLiteralsList()) {
        placed.add(place(element, path.resolve(Integer.toString(placed.size()))));
      }
      return Literals.list(placed);
    }
    if (value.hasMap()) {
      Files.createDirectories(path);
      Map<String, Literal> placed = new TreeMap<>();
      for (Map.Entry<String, Literal> entry : value.getMap().getLiteralsMap().entrySet()) {
        placed.put(entry.getKey(), place(entry.getValue(), child(path, entry.getKey())));
      }
      return Literals.map(placed);
    }
    return Literals.of(placeScalar(value.getScalar(), path));
  }

  private Scalar placeScalar(Scalar value, Path path) throws IOException {
    Scalar.Builder local = value.toBuilder();
    switch (value.getValueCase()) {
      case BLOB -> {
        Blob blob = value.getBlob();
        if (blob.getMetadata().getType().getDimensionality()
            == BlobType.BlobDimensionality.MULTIPART) {
          downloadFolder(blob.getUri(), path);
        } else {
          stores.apply(blob.getUri()).download(blob.getUri(), path);
        }
        local.getBlobBuilder().setUri(path.toString());
      }
      case SCHEMA ->
          local.getSchemaBuilder().setUri(downloadFolder(value.getSchema().getUri(), path));
      case STRUCTURED_DATASET ->
          local
              .getStructuredDatasetBuilder()
              .setUri(downloadFolder(value.getStructuredDataset().getUri(), path));
      case BINARY -> Files.write(path, value.getBinary().getValue().toByteArray());
      default -> Files.writeString(path, LiteralText.of(Literals.of(value)));
    }
    return local.build();
  }

  private String downloadFolder(String uri, Path folder) throws IOException {
    String prefix = uri.replaceFirst("/+$", "");
    PodTransfer store = stores.apply(prefix);
    Files.createDirectories(folder);
    for (String name : store.list(prefix)) {
      Path file = folder;
      for (String step : name.split("/")) {
        file = child(file, step);
      }
      store.download(prefix + "/" + name, file);
    }
    return folder.toString();
  }

  private static Path child(Path folder, String name) {
    if (!FILE_NAME.matcher(name).matches()) {
      throw new IllegalArgumentException("'%.300s' cannot be a file's name".formatted(name));
    }
    return folder.resolve(name);
  }

  private static JsonNode summary(Literal value) throws IOException {
    if (value.hasCollection()) {
      ArrayNode list = NODES.arrayNode();
      for (Literal element : value.getCollection().getLiteralsList()) {
        list.add(summary(element));
      }
      return list;
    }
    if (value.hasMap()) {
      ObjectNode map = NODES.objectNode();
      for (Map.Entry<String, Literal> entry :
          new TreeMap<>(value.getMap().getLiteralsMap()).entrySet()) {
        map.set(entry.getKey(), summary(entry.getValue()));
      }
      return map;
    }
    Scalar scalar = value.getScalar();
    if (scalar.hasGeneric() || scalar.hasNoneType() || Literals.isMsgpack(value)) {
      return new ObjectMapper().readTree(LiteralText.of(value));
    }
    if (scalar.hasBinary()) {
      return NODES.binaryNode(scalar.getBinary().getValue().toByteArray());
    }
    Primitive primitive = scalar.getPrimitive();
    return switch (primitive.getValueCase()) {
      case INTEGER -> NODES.numberNode(primitive.getInteger());
      case FLOAT_VALUE -> NODES.numberNode(primitive.getFloatValue());
      case BOOLEAN -> NODES.booleanNode(primitive.getBoolean());
      default -> NODES.textNode(LiteralText.of(value));
    };
  }
}
