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
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.v1.ExecutionRef;

/** What every kind of store promises. */
public abstract class BlobStoreContract {
  /** Empty at the start of each test. */
  protected abstract BlobStore store();

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 8 << 20, 17_000_001})
  void readsBackWhatWasWrittenLast(int size) {
    String uri = store().root() + "/a/b.pb";
    ByteString content = copyFromUtf8("x".repeat(size));
    await(store().write(uri, copyFromUtf8("old")));
    await(store().write(uri, content));
    assertThat(await(store().read(uri)).equals(content)).isTrue();
    assertThat(await(store().find(uri)))
        .contains(BlobRef.newBuilder().setUri(uri).setSize(size).build());
  }

  @Test
  void writesContentThatIsMadeOfSlices() {
    String uri = store().root() + "/slices";
    ByteString whole = copyFromUtf8("0123456789".repeat(100));
    ByteString content = whole.substring(3, 500).concat(whole.substring(507));
    await(store().write(uri, content));
    assertThat(await(store().read(uri)).toStringUtf8()).isEqualTo(content.toStringUtf8());
  }

  @Test
  void readsPartsUpToTheEnd() {
    String uri = store().root() + "/digits";
    await(store().write(uri, copyFromUtf8("0123456789")));
    assertThat(await(store().read(uri, 2, 3)).toStringUtf8()).isEqualTo("234");
    assertThat(await(store().read(uri, 8, 5)).toStringUtf8()).isEqualTo("89");
    assertThat(await(store().read(uri, 10, 5)).toStringUtf8()).isEmpty();
    assertThatThrownBy(() -> await(store().read(uri + "x", 0, 5))).isInstanceOf(BlobNotFound.class);
  }

  @Test
  void deletesUnderAPrefixWhatIsNotKept() {
    List<String> names =
        List.of("e/a/0/x", "e/a/1/x", "e/ab/0/x", "e/b/0/x", "e/b/0/y", "e/c", "ef/a/x");
    names.forEach(name -> await(store().write(store().root() + "/" + name, ByteString.EMPTY)));

    await(store().deleteUnder(store().root() + "/e", path -> path.matches("a(/.*)?|b(/0(/x)?)?")));
    await(store().deleteUnder(store().root() + "/absent", name -> false));

    assertThat(names)
        .filteredOn(name -> await(store().find(store().root() + "/" + name)).isPresent())
        .containsExactly("e/a/0/x", "e/a/1/x", "e/b/0/x", "ef/a/x");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 7_000_000})
  void aCopyOfAPrefixKeepsWhatWasThere(int tens) {
    String root = store().root();
    ByteString content = copyFromUtf8("0123456789".repeat(tens));
    await(store().write(root + "/from/a b/c+d", content));
    await(store().write(root + "/from2/other", ByteString.EMPTY));
    await(store().copyUnder(root + "/from", root + "/to"));
    await(store().copyUnder(root + "/absent", root + "/none"));
    await(store().write(root + "/from/a b/c+d", copyFromUtf8("later")));

    int tail = Math.min(content.size(), 3_000_003);
    assertThat(await(store().find(root + "/to/a b/c+d")).map(BlobRef::getSize))
        .contains((long) content.size());
    assertThat(
            await(store().read(root + "/to/a b/c+d", content.size() - tail, tail + 1))
                .equals(content.substring(content.size() - tail)))
        .isTrue();
    assertThat(await(store().hasAnyUnder(root + "/to2"))).isFalse();
    assertThat(await(store().hasAnyUnder(root + "/none"))).isFalse();
  }

  @Test
  void copiesAndDeletesMoreObjectsThanAListingHolds() {
    String root = store().root();
    var names = IntStream.range(1000, 1105).mapToObj(n -> "/" + n).toList();
    var writes =
        names.stream().map(n -> store().writeUnflushed(root + "/from" + n, ByteString.EMPTY));
    await(Uni.join().all(writes.toList()).andFailFast());

    await(store().copyUnder(root + "/from", root + "/to"));
    await(store().deleteUnder(root + "/from", path -> false));

    assertThat(await(store().hasAnyUnder(root + "/from"))).isFalse();
    assertThat(await(store().find(root + "/to/1000"))).isPresent();
    assertThat(await(store().find(root + "/to/1104"))).isPresent();
  }

  @Test
  void namesAreTakenLiterally() {
    List<String> names = List.of("a b", "a+b", "a%20b", "a@1", "a?b=c&d#e", "AB==/..c");
    names.forEach(name -> await(store().write(store().root() + "/" + name, copyFromUtf8(name))));
    assertThat(names)
        .map(name -> await(store().read(store().root() + "/" + name)).toStringUtf8())
        .isEqualTo(names);
  }

  @Test
  void aPrefixIsAWholeNameAndNoObject() {
    String prefix = store().root() + "/a/b";
    await(store().write(prefix + "c/d", ByteString.EMPTY));
    assertThat(await(store().hasAnyUnder(prefix))).isFalse();
    await(store().write(prefix + "/c/d", ByteString.EMPTY));
    await(store().seal(prefix));
    assertThat(await(store().hasAnyUnder(prefix))).isTrue();
    assertThat(await(store().hasAnyUnder(prefix + "/"))).isTrue();
    assertThat(await(store().find(prefix))).isEmpty();
    assertThatThrownBy(() -> await(store().read(prefix))).isInstanceOf(BlobNotFound.class);
  }

  @Test
  void servesMoreCallsAtOnceThanItHasThreadsOrConnections() {
    var contents = IntStream.range(0, 100).mapToObj(n -> copyFromUtf8("n" + n)).toList();
    var trips = contents.stream().map(this::writeAndRead).toList();
    assertThat(await(Uni.join().all(trips).andFailFast())).isEqualTo(contents);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/../outside", "-sibling/a", "/a/../../outside", "/nul\0"})
  void staysInsideItsRoot(String suffix) {
    assertThat(store().contains(store().root() + suffix)).isFalse();
    for (var call : everyRequest(store(), store().root() + suffix)) {
      assertThatThrownBy(() -> await(call)).isInstanceOf(IllegalArgumentException.class);
    }
  }

  @Test
  void answersOnTheCallersContext() throws Exception {
    Vertx vertx = Vertx.vertx();
    try {
      Context context = vertx.getOrCreateContext();
      CompletableFuture<Context> answeredOn = new CompletableFuture<>();
      context.runOnContext(
          ignored ->
              store()
                  .find(store().root() + "/a")
                  .subscribe()
                  .with(found -> answeredOn.complete(Vertx.currentContext())));
      assertThat(answeredOn.get(1, TimeUnit.MINUTES)).isSameAs(context);
    } finally {
      vertx.close();
    }
  }

  @Test
  void smallValuesTravelInlineAndLargeOnesByReference() {
    assertThat(
            await(
                    new Blobs(store())
                        .carry(ExecutionRef.newBuilder().setUid("u").build(), values("x", 0)))
                .hasInline())
        .isTrue();
    LiteralMap largeAndDeep = values("x".repeat(2_000_000), 150);
    Data data =
        await(
            new Blobs(store()).carry(ExecutionRef.newBuilder().setUid("u").build(), largeAndDeep));
    assertThat(data.hasBlob()).isTrue();
    assertThat(await(new Blobs(store()).open(data)).equals(largeAndDeep)).isTrue();
  }

  @Test
  void storingAgainRepairsATruncatedBlob() {
    BlobRef ref = await(new Blobs(store()).store(copyFromUtf8("content")));
    await(store().write(ref.getUri(), copyFromUtf8("con")));
    assertThat(await(new Blobs(store()).store(copyFromUtf8("content")))).isEqualTo(ref);
    assertThat(await(store().read(ref.getUri())).toStringUtf8()).isEqualTo("content");
  }

  @Test
  void nestingPastTheLimitIsUnreadable() {
    BlobRef ref = await(new Blobs(store()).store(values("x", 260).toByteString()));
    assertThatThrownBy(() -> await(new Blobs(store()).read(ref, LiteralMap.parser())))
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

  protected static <T> T await(Uni<T> work) {
    return work.await().atMost(Duration.ofMinutes(1));
  }

  protected static List<Uni<?>> everyRequest(BlobStore store, String uri) {
    return List.of(
        store.find(uri),
        store.read(uri),
        store.read(uri, 0, 1),
        store.deleteUnder(uri, name -> false),
        store.hasAnyUnder(uri),
        store.write(uri, ByteString.EMPTY));
  }

  private Uni<ByteString> writeAndRead(ByteString content) {
    String uri = store().root() + "/many/" + content.toStringUtf8();
    return store().write(uri, content).chain(() -> store().read(uri));
  }
}
