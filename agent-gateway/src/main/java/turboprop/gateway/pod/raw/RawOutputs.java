package turboprop.gateway.pod.raw;

import static java.nio.charset.StandardCharsets.UTF_8;

import flyteidl.core.Blob;
import flyteidl.core.BlobMetadata;
import flyteidl.core.BlobType;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.Scalar;
import flyteidl.core.Variable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.folder.FolderPodTransfer;
import turboprop.workflow.types.Literals;

/** Turns the files that a container left in its output folder into the task's outputs. */
record RawOutputs(PodTransfer store, String rawPrefix) {
  private static final String ERROR_FILE = "_ERROR";
  private static final int MAX_TEXT_BYTES = 1 << 20;

  LiteralMap collect(Map<String, Variable> declared, Path folder) throws IOException {
    if (Files.isRegularFile(folder.resolve(ERROR_FILE))) {
      try (InputStream text = Files.newInputStream(folder.resolve(ERROR_FILE))) {
        throw TaskFault.reported(new String(text.readNBytes(MAX_TEXT_BYTES), UTF_8).strip());
      }
    }
    LiteralMap.Builder outputs = LiteralMap.newBuilder();
    for (Map.Entry<String, Variable> output : new TreeMap<>(declared).entrySet()) {
      String name = output.getKey();
      try {
        outputs.putLiterals(name, value(name, output.getValue().getType(), entry(folder, name)));
      } catch (IllegalArgumentException e) {
        throw TaskFault.badOutput(name, String.valueOf(e.getMessage()));
      }
    }
    return outputs.build();
  }

  private static Path entry(Path folder, String name) throws IOException {
    List<String> names;
    try (Stream<Path> entries = Files.list(folder)) {
      names = entries.map(entry -> entry.getFileName().toString()).sorted().toList();
    }
    List<String> matches =
        names.contains(name)
            ? List.of(name)
            : names.stream().filter(each -> each.startsWith(name + ".")).toList();
    if (matches.size() != 1) {
      throw new IllegalArgumentException(
          matches.isEmpty()
              ? "there is no such file in " + folder
              : "it could be any of " + matches);
    }
    return folder.resolve(matches.get(0));
  }

  private Literal value(String name, LiteralType type, Path entry) throws IOException {
    if (!type.hasBlob() && !type.hasSimple()) {
      throw new IllegalArgumentException("only simple values, files and folders can be outputs");
    }
    boolean isFolder = type.getBlob().getDimensionality() == BlobType.BlobDimensionality.MULTIPART;
    if (isFolder ? !Files.isDirectory(entry) : !Files.isRegularFile(entry)) {
      throw new IllegalArgumentException(
          "%s is not a %s".formatted(entry, isFolder ? "folder" : "file"));
    }
    if (type.hasSimple()) {
      if (Files.size(entry) > MAX_TEXT_BYTES) {
        throw new IllegalArgumentException(
            "it is over %d bytes long: make it a file output".formatted(MAX_TEXT_BYTES));
      }
      return SimpleValues.parse(type.getSimple(), Files.readAllBytes(entry));
    }
    String uri = rawPrefix + "/" + name;
    if (isFolder) {
      for (String file : FolderPodTransfer.filesUnder(entry.toRealPath())) {
        store.upload(entry.resolve(file), uri + "/" + file);
      }
    } else {
      store.upload(entry, uri);
    }
    Blob.Builder blob =
        Blob.newBuilder()
            .setUri(uri)
            .setMetadata(BlobMetadata.newBuilder().setType(type.getBlob()));
    return Literals.of(Scalar.newBuilder().setBlob(blob).build());
  }
}
