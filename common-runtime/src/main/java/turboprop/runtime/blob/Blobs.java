package turboprop.runtime.blob;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import flyteidl.core.LiteralMap;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import jakarta.inject.Singleton;
import turboprop.runtime.config.HeapLimits;
import turboprop.runtime.machine.ContentNames;
import turboprop.runtime.machine.Records;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.v1.ExecutionRef;

/**
 * Reads and writes protobuf messages in the blob store. Fails as {@link BlobStore} does, and with
 * {@link BlobUnreadable}. Large messages are parsed and hashed on a worker thread, never on the
 * caller's event loop.
 */
@Singleton
public class Blobs {
  private static final int SMALL_BYTES = 1024 * 1024;
  private static final long CACHE_BYTES = 32L * 1024 * 1024;

  private final BlobStore store;
  private final ContentNames names;
  private final Cache<BlobRef, ByteString> cache =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(CACHE_BYTES)
          .<BlobRef, ByteString>weigher(
              (ref, content) -> 256 + ref.getUri().length() + content.size())
          .build();

  public Blobs(BlobStore store) {
    this.store = store;
    this.names = new ContentNames(store.root());
  }

  public ContentNames names() {
    return names;
  }

  /** Stores content that belongs to no execution. Retention never deletes it. */
  public Uni<BlobRef> store(ByteString content) {
    return store(names, content);
  }

  /** Makes the content durable under a name derived from it, unless it is there already. */
  public Uni<BlobRef> store(ContentNames place, ByteString content) {
    return compute(content.size(), Uni.createFrom().item(() -> place.of(content)))
        .call(ref -> writeIfMissing(ref, content))
        .invoke(ref -> remember(ref, content));
  }

  /** Wraps values for an event: inline if small, otherwise as a reference to a new blob. */
  public Uni<Data> carry(ExecutionRef owner, LiteralMap values) {
    if (Records.fitsInline(values)) {
      return Uni.createFrom().item(Data.newBuilder().setInline(values).build());
    }
    return compute(values.getSerializedSize(), Uni.createFrom().item(values::toByteString))
        .chain(content -> store(names.within(owner), content))
        .map(ref -> Data.newBuilder().setBlob(ref).build());
  }

  public Uni<LiteralMap> open(Data data) {
    return data.hasBlob()
        ? read(data.getBlob(), LiteralMap.parser())
        : Uni.createFrom().item(data.getInline());
  }

  /** Reads an object that no longer changes. Small ones are cached. */
  public <T> Uni<T> read(BlobRef ref, Parser<T> parser) {
    return content(ref)
        .chain(
            content ->
                compute(
                    content.size(),
                    Uni.createFrom().item(() -> parse(ref.getUri(), content, parser))));
  }

  /** Accepts values that nest deeper than protobuf's default limit of 100 levels. */
  public static <T> T parse(String uri, ByteString content, Parser<T> parser) {
    try {
      return HeapLimits.parse(parser, content);
    } catch (InvalidProtocolBufferException e) {
      throw new BlobUnreadable(uri, e);
    }
  }

  private Uni<Void> writeIfMissing(BlobRef ref, ByteString content) {
    return store
        .find(ref.getUri())
        .chain(
            found ->
                found.filter(ref::equals).isPresent()
                    ? Uni.createFrom().voidItem()
                    : store.write(ref.getUri(), content));
  }

  private Uni<ByteString> content(BlobRef ref) {
    ByteString cached = cache.getIfPresent(ref);
    return cached != null
        ? Uni.createFrom().item(cached)
        : store.read(ref.getUri()).invoke(content -> remember(ref, content));
  }

  private void remember(BlobRef ref, ByteString content) {
    if (content.size() <= SMALL_BYTES) {
      cache.put(ref, content);
    }
  }

  private static <T> Uni<T> compute(int bytes, Uni<T> work) {
    return bytes <= SMALL_BYTES
        ? work
        : CallerContext.answering(work.runSubscriptionOn(Infrastructure.getDefaultWorkerPool()));
  }
}
