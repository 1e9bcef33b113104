package turboprop.admin.operate.retention;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.runtime.blob.folder.FolderBlobStore;

class PointerTracerTest {
  private static final String UID = "0a1b2c3d-0000-4000-8000-123456789abc";
  private static final String OTHER = "fa1b2c3d-0000-4000-8000-123456789abc";

  @TempDir Path folder;

  @Test
  void aUriNamesANodeOrElseTheWholeExecution() {
    assertThat(trace("{\"f\":\"s3://b/data/p/d/e/" + UID + "/n0@12/0/ab/x.csv\"}"))
        .containsExactly(new DataPointer(UID, "n0"));
    assertThat(trace("\0/data/p/d/e/" + UID + "/_N_0.0f/1/x"))
        .containsExactly(new DataPointer(UID, "_N_0.0f"));
    assertThat(trace("/data/p/d/e/" + UID + "/n0")).containsExactly(new DataPointer(UID, ""));
    assertThat(trace("the id " + UID)).isEmpty();
  }

  @Test
  void aNameThatLooksLikeAUidHidesNothing() {
    assertThat(trace("/data/p/d/" + OTHER + "/" + UID + "/n0/0/x"))
        .contains(new DataPointer(UID, "n0"));
  }

  @Test
  void storedMessagesAreFollowedThroughCyclesAndGaps() {
    String first = folder + "/metadata/p/first.pb";
    String second = folder + "/content/ab/second.pb";
    write(first, second + "\0" + folder + "/metadata/p/missing.pb");
    write(second, first + "\0/data/" + UID + "/n1/0/x");

    assertThat(trace(first)).containsExactly(new DataPointer(UID, "n1"));
  }

  @Test
  void underAMetadataPrefixMessagesAreFollowedAndDataIsNot() {
    String attempt = folder + "/team=a/meta/p/d/e/" + OTHER + "/n0/0/";
    for (String name : List.of("outputs.pb", "o0_offloaded_metadata.pb", "saved_model.pb")) {
      write(attempt + name, "/data/" + UID + "/n1/0/x");

      assertThat(trace(attempt + name).contains(new DataPointer(UID, "n1")))
          .as(name)
          .isEqualTo(!name.startsWith("saved"));
    }
  }

  @Test
  void aUriIsFoundWhereverAWindowEnds() {
    String uri = folder + "/metadata/large.pb";
    String pointer = "/" + UID + "/n2/0";
    for (int end : new int[] {PointerTracer.WINDOW, PointerTracer.WINDOW + UriScanner.LONGEST}) {
      for (int before : new int[] {0, 1, 20, 38, 40, pointer.length()}) {
        write(uri, " ".repeat(end - before) + pointer);
        assertThat(trace(uri)).containsExactly(new DataPointer(UID, "n2"));
      }
    }
  }

  private void write(String uri, String content) {
    try (FolderBlobStore store = new FolderBlobStore(folder)) {
      store.write(uri, ByteString.copyFromUtf8(content)).await().indefinitely();
    }
  }

  private Set<DataPointer> trace(String value) {
    Set<DataPointer> found = new HashSet<>();
    try (FolderBlobStore store = new FolderBlobStore(folder)) {
      new PointerTracer(store).trace(ByteString.copyFromUtf8(value), new HashSet<>(), found::add);
    }
    return found;
  }
}
