package turboprop.runtime.blob;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import flyteidl.core.Literal;
import flyteidl.core.LiteralCollection;
import flyteidl.core.LiteralMap;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;

class LocalBlobStoreTest {
  @TempDir Path folder;
  private LocalBlobStore store;
  private Blobs blobs;

  @BeforeEach
  void open() {
    store = new LocalBlobStore(folder.resolve("store"));
    blobs = new Blobs(store);
  }

  @AfterEach
  void close() {
    store.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 3_000_001})
  void readsBackWhatWasWrittenLast(int size) {
    String uri = store.root() + "/a b/c/d.pb";
    ByteString content = copyFromUtf8("x".repeat(size));
    await(store.write(uri, copyFromUtf8("old")));
    await(store.write(uri, content));
    assertThat(await(store.read(uri)).equals(content)).isTrue();
    assertThat(await(store.find(uri))).map(BlobRef::getSize).contains((long) size);
    assertThat(Path.of(uri).resolveSibling("").toFile().list()).containsExactly("d.pb");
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

  @ParameterizedTest
  @ValueSource(strings = {"/../outside", "-sibling/a", "/a/../../outside", "/nul\0"})
  void staysInsideItsFolder(String suffix) {
    assertThat(store.contains(store.root() + suffix)).isFalse();
    assertThatThrownBy(() -> await(store.write(store.root() + suffix, ByteString.EMPTY)))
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

  @Test
  void answersOnTheCallersContext() throws Exception {
    Vertx vertx = Vertx.vertx();
    try {
      Context context = vertx.getOrCreateContext();
      CompletableFuture<Context> answeredOn = new CompletableFuture<>();
      context.runOnContext(
          ignored ->
              store
                  .find(store.root() + "/a")
                  .subscribe()
                  .with(found -> answeredOn.complete(Vertx.currentContext())));
      assertThat(answeredOn.get(1, TimeUnit.MINUTES)).isSameAs(context);
    } finally {
      vertx.close();
    }
  }

  @Test
  void smallValuesTravelInlineAndLargeOnesByReference() {
    assertThat(await(blobs.carry(values("x", 0))).hasInline()).isTrue();
    LiteralMap largeAndDeep = values("x".repeat(2_000_000), 150);
    Data data = await(blobs.carry(largeAndDeep));
    assertThat(data.hasBlob()).isTrue();
    assertThat(await(new Blobs(store).open(data)).equals(largeAndDeep)).isTrue();
  }

  @Test
  void storingAgainRepairsATruncatedBlob() throws IOException {
    BlobRef ref = await(blobs.store(copyFromUtf8("content")));
    Files.writeString(Path.of(ref.getUri()), "con");
    assertThat(await(blobs.store(copyFromUtf8("content")))).isEqualTo(ref);
    assertThat(Path.of(ref.getUri())).hasContent("content");
  }

  @Test
  void nestingPastTheLimitIsUnreadable() {
    BlobRef ref = await(blobs.store(values("x", 260).toByteString()));
    assertThatThrownBy(() -> await(blobs.read(ref, LiteralMap.parser())))
        .isInstanceOf(BlobUnreadable.class);
  }

  private static LiteralMap values(String hash, int depth) {
    Literal literal = Literal.newBuilder().setHash(hash).build();
    for (int i = 0; i < depth; i++) {
      literal =
          Literal.newBuilder()
              .setCollection(LiteralCollection.newBuilder().addLiterals(literal))
              .build();
    }
    return LiteralMap.newBuilder().putLiterals("o0", literal).build();
  }

  private static <T> T await(Uni<T> work) {
    return work.await().atMost(Duration.ofMinutes(1));
  }
}
