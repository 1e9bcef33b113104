package turboprop.runtime.blob.folder;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreContract;
import turboprop.runtime.blob.BlobStoreUnavailable;

class FolderBlobStoreTest extends BlobStoreContract {
  @TempDir Path folder;
  private FolderBlobStore store;

  @BeforeEach
  void open() {
    store = new FolderBlobStore(folder.resolve("store"));
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Override
  protected BlobStore store() {
    return store;
  }

  @Test
  void aWriteLeavesNoDraftBehind() {
    await(store.write(store.root() + "/a/b.pb", copyFromUtf8("x")));
    assertThat(folder.resolve("store/a").toFile().list()).containsExactly("b.pb");
  }

  @Test
  void directoriesAreNotObjects() throws IOException {
    String uri = Files.createDirectories(folder.resolve("store/a/b")).toString();
    assertThat(await(store.find(uri))).isEmpty();
    assertThat(await(store.hasAnyUnder(store.root() + "/a"))).isFalse();
    assertThatThrownBy(() -> await(store.read(uri))).isInstanceOf(BlobNotFound.class);
    await(store.write(uri + "/c", ByteString.EMPTY));
    assertThat(await(store.hasAnyUnder(store.root() + "/a"))).isTrue();
    assertThatThrownBy(() -> await(store.write(uri + "/c/d", ByteString.EMPTY)))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void sealsFilesAndFollowsNoLinkOut() throws IOException {
    Path outside = Files.writeString(folder.resolve("outside"), "x");
    Path raw = Files.createDirectories(folder.resolve("store/raw/deep"));
    Path file = Files.writeString(raw.resolve("file"), "x");
    Path link = Files.createSymbolicLink(raw.resolve("link"), outside);
    await(store.seal(store.root() + "/raw"));
    await(store.seal(store.root() + "/never-written"));
    assertThat(Files.getPosixFilePermissions(file)).doesNotContain(PosixFilePermission.OWNER_WRITE);
    assertThat(Files.getPosixFilePermissions(outside)).contains(PosixFilePermission.OWNER_WRITE);
    assertThatThrownBy(() -> await(store.read(link.toString())))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void aFolderThatWentAwayIsAnOutage() throws IOException {
    Files.delete(folder.resolve("store"));
    assertThatThrownBy(() -> await(store.find(store.root() + "/a")))
        .isInstanceOf(BlobStoreUnavailable.class);
  }
}
