package turboprop.admin.read.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.runtime.blob.UploadRelay.PendingUpload;

class RelayedUploadTest {
  private static final String MD5_OF_ABC = "900150983cd24fb0d6963f7d28e17f72";

  private final List<String> parts = new ArrayList<>();
  private final List<ByteString> published = new ArrayList<>();
  private boolean isPathFree = true;

  @Test
  void piecesAreSentAsPartsAndPublishedWithTheirMd5() {
    upload(List.of(MD5_OF_ABC));

    assertThat(parts).containsExactly("ab", "c");
    assertThat(published).containsExactly(ByteString.fromHex(MD5_OF_ABC));
  }

  @Test
  void contentThatBreaksAnyPromiseIsNotPublished() {
    assertThatThrownBy(() -> upload(List.of(MD5_OF_ABC, "00")))
        .isInstanceOfSatisfying(TransferRefused.class, e -> assertThat(e.status()).isEqualTo(400));
    assertThat(published).isEmpty();
  }

  @Test
  void otherContentAtThePathIsAConflict() {
    isPathFree = false;
    assertThatThrownBy(() -> upload(List.of()))
        .isInstanceOfSatisfying(TransferRefused.class, e -> assertThat(e.status()).isEqualTo(409));
  }

  private void upload(List<String> promisedMd5s) {
    var upload = new RelayedUpload(new RecordingTarget(), 2);
    List.of("a", "b", "c")
        .forEach(piece -> upload.add(Buffer.buffer(piece)).await().indefinitely());
    upload.publish(promisedMd5s).await().indefinitely();
  }

  private final class RecordingTarget implements PendingUpload {
    @Override
    public Uni<Void> append(ByteString part) {
      parts.add(part.toStringUtf8());
      return Uni.createFrom().voidItem();
    }

    @Override
    public Uni<Boolean> publish(ByteString md5) {
      published.add(md5);
      return Uni.createFrom().item(isPathFree);
    }
  }
}
