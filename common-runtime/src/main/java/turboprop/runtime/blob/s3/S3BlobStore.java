package turboprop.runtime.blob.s3;

import com.google.common.base.Suppliers;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.reactivestreams.FlowAdapters;
import software.amazon.awssdk.core.async.AsyncRequestBody;
import software.amazon.awssdk.core.async.AsyncResponseTransformer;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.model.Delete;
import software.amazon.awssdk.services.s3.model.DeleteObjectsResponse;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.BlobTooLarge;
import turboprop.runtime.blob.CallerContext;
import turboprop.runtime.blob.StoreThreads;
import turboprop.runtime.blob.UrlSigner;
import turboprop.v1.BlobRef;

/**
 * A bucket as the blob store. URIs are {@code s3://bucket/key}, with the key unescaped.
 *
 * <p>Every error from the server counts as an outage, including wrong credentials and a missing
 * bucket. An operator can fix those, and no execution should fail meanwhile.
 */
final class S3BlobStore implements BlobStore, AutoCloseable {
  private static final int MAX_KEY_BYTES = 1024;
  private static final int PART_BYTES = 8 * 1024 * 1024;
  private static final int SLICE_BYTES = 256 * 1024;
  private static final int RANGE_PAST_THE_END = 416;

  private final String bucket;
  private final String root;
  private final S3AsyncClient client;
  private final Supplier<UrlSigner> signer;

  /** Requests start on this pool, since the SDK may fetch credentials on the calling thread. */
  private final ExecutorService starters = StoreThreads.pool();

  private volatile boolean bucketSeen;

  S3BlobStore(S3Settings settings) {
    this.bucket = settings.bucket();
    this.root = S3Provider.SCHEME + bucket;
    this.client = S3Clients.client(settings.own());
    this.signer =
        Suppliers.memoize(
            () -> new S3UrlSigner(this, bucket, S3Clients.presigner(settings.forClients())));
  }

  @Override
  public String root() {
    return root;
  }

  /** Servers and proxies disagree on what dots and doubled slashes mean, so those are refused. */
  @Override
  public boolean contains(String uri) {
    if (!uri.startsWith(root + "/")) {
      return false;
    }
    String key = keyOf(uri);
    String path = key.endsWith("/") ? key.substring(0, key.length() - 1) : key;
    return key.getBytes(StandardCharsets.UTF_8).length <= MAX_KEY_BYTES
        && key.chars().noneMatch(Character::isISOControl)
        && Arrays.stream(path.split("/", -1)).noneMatch(S3BlobStore::isNoName);
  }

  @Override
  public String keyOf(String uri) {
    return uri.substring(root.length() + 1);
  }

  @Override
  public Optional<UrlSigner> urlSigner() {
    return Optional.of(signer.get());
  }

  /** Most objects fit in the first request. Only larger ones cost a request for their size. */
  @Override
  public Uni<ByteString> read(String uri) {
    return read(uri, 0, PART_BYTES)
        .chain(
            first ->
                first.size() < PART_BYTES ? Uni.createFrom().item(first) : readLarge(uri, first));
  }

  private Uni<ByteString> readLarge(String uri, ByteString first) {
    return find(uri)
        .map(found -> found.orElseThrow(() -> new BlobNotFound(uri)).getSize())
        .invoke(size -> BlobTooLarge.check(uri, size))
        .chain(size -> readOn(uri, first, size));
  }

  private Uni<ByteString> readOn(String uri, ByteString start, long size) {
    if (start.size() >= size) {
      return Uni.createFrom().item(start);
    }
    return read(uri, start.size(), PART_BYTES)
        .chain(
            part ->
                part.isEmpty()
                    ? Uni.createFrom().item(start)
                    : readOn(uri, start.concat(part), size));
  }

  @Override
  public Uni<ByteString> read(String uri, long from, int length) {
    String range = "bytes=" + from + "-" + (from + length - 1);
    return run("read", uri, key -> get(key, range))
        .map(content -> content.orElseThrow(() -> new BlobNotFound(uri)));
  }

  @Override
  public Uni<Void> write(String uri, ByteString content) {
    return run("write", uri, key -> put(key, content));
  }

  @Override
  public Uni<Optional<BlobRef>> find(String uri) {
    return describe(uri)
        .map(
            found ->
                found.map(
                    head ->
                        BlobRef.newBuilder().setUri(uri).setSize(head.contentLength()).build()));
  }

  /** The object's headers, if it exists. */
  Uni<Optional<HeadObjectResponse>> describe(String uri) {
    return run("look for", uri, this::head);
  }

  @Override
  public Uni<Boolean> hasAnyUnder(String prefix) {
    return run(
        "list",
        prefix,
        key ->
            answer(client.listObjectsV2(to -> to.bucket(bucket).prefix(asFolder(key)).maxKeys(1)))
                .map(page -> !page.contents().isEmpty()));
  }

  /** An object is durable as soon as it is visible, and S3 cannot make one read-only. */
  @Override
  public Uni<Void> seal(String prefix) {
    return contains(prefix) ? Uni.createFrom().voidItem() : outside("seal", prefix);
  }

  @Override
  public Uni<Void> copyUnder(String prefix, String target) {
    var copier = new S3Copier(client, bucket, starters);
    return contains(target)
        ? run("copy", prefix, key -> copier.copyFolder(asFolder(key), asFolder(keyOf(target))))
        : outside("copy to", target);
  }

  @Override
  public Uni<Void> deleteUnder(String prefix, Predicate<String> keep) {
    return run("delete", prefix, key -> deleteFolder(asFolder(key), keep));
  }

  @Override
  public void close() {
    starters.shutdown();
    client.close();
  }

  private Uni<Optional<ByteString>> get(String key, String range) {
    return answer(
            client.getObject(
                to -> to.bucket(bucket).key(key).range(range),
                AsyncResponseTransformer.<GetObjectResponse>toBytes()))
        .map(body -> Optional.of(UnsafeByteOperations.unsafeWrap(body.asByteArrayUnsafe())))
        .onFailure(NoSuchKeyException.class)
        .recoverWithItem(Optional.empty())
        .onFailure(e -> e instanceof S3Exception s3 && s3.statusCode() == RANGE_PAST_THE_END)
        .recoverWithItem(Optional.of(ByteString.EMPTY));
  }

  /** Deletes page by page. A listed page and a delete request both hold up to 1,000 objects. */
  private Uni<Void> deleteFolder(String folder, Predicate<String> keep) {
    var pages = client.listObjectsV2Paginator(to -> to.bucket(bucket).prefix(folder));
    return Multi.createFrom()
        .publisher(FlowAdapters.toFlowPublisher(pages))
        .map(
            page ->
                page.contents().stream()
                    .map(S3Object::key)
                    .filter(key -> !keep.test(key.substring(folder.length())))
                    .map(key -> ObjectIdentifier.builder().key(key).build())
                    .toList())
        .filter(objects -> !objects.isEmpty())
        .onItem()
        .transformToUniAndConcatenate(objects -> delete(objects).runSubscriptionOn(starters))
        .onItem()
        .ignoreAsUni();
  }

  private Uni<DeleteObjectsResponse> delete(List<ObjectIdentifier> objects) {
    Delete all = Delete.builder().objects(objects).quiet(true).build();
    return Uni.createFrom()
        .completionStage(() -> client.deleteObjects(to -> to.bucket(bucket).delete(all)))
        .invoke(
            answer -> {
              if (!answer.errors().isEmpty()) {
                throw new IllegalStateException(answer.errors().get(0).message());
              }
            });
  }

  private Uni<Void> put(String key, ByteString content) {
    ByteBuffer[] parts = slices(content);
    return answer(
            client.putObject(
                to -> to.bucket(bucket).key(key).contentMD5(md5(content)),
                AsyncRequestBody.fromRemainingByteBuffersUnsafe(parts)))
        .replaceWithVoid();
  }

  /** The timeout applies to each buffer, so a large object on a slow link needs small ones. */
  private static ByteBuffer[] slices(ByteString content) {
    List<ByteBuffer> slices = new ArrayList<>();
    for (ByteBuffer whole : content.asReadOnlyByteBufferList()) {
      for (int from = whole.position(); from < whole.limit(); from += SLICE_BYTES) {
        slices.add(whole.slice(from, Math.min(SLICE_BYTES, whole.limit() - from)));
      }
    }
    return slices.isEmpty()
        ? new ByteBuffer[] {ByteBuffer.allocate(0)}
        : slices.toArray(ByteBuffer[]::new);
  }

  private Uni<Optional<HeadObjectResponse>> head(String key) {
    return answer(client.headObject(to -> to.bucket(bucket).key(key)))
        .map(Optional::of)
        .onFailure(NoSuchKeyException.class)
        .recoverWithUni(() -> requireBucket().map(seen -> Optional.<HeadObjectResponse>empty()));
  }

  /** The answer to HEAD has no body, so a missing bucket would pass for a missing object. */
  private Uni<?> requireBucket() {
    return bucketSeen
        ? Uni.createFrom().voidItem()
        : answer(client.listObjectsV2(to -> to.bucket(bucket).maxKeys(1)))
            .invoke(() -> bucketSeen = true);
  }

  /** Starts a request for the URI's key off the event loop, and treats any failure as an outage. */
  <T> Uni<T> run(String action, String uri, Function<String, Uni<T>> request) {
    if (!contains(uri)) {
      return outside(action, uri);
    }
    return CallerContext.answering(
        Uni.createFrom()
            .<T>deferred(() -> request.apply(keyOf(uri)))
            .runSubscriptionOn(starters)
            .onFailure()
            .transform(
                cause ->
                    new BlobStoreUnavailable(
                        "Cannot %s %s: %s".formatted(action, uri, cause.getMessage()), cause)));
  }

  private <T> Uni<T> outside(String action, String uri) {
    return Uni.createFrom()
        .failure(
            new IllegalArgumentException(
                "Cannot %s %s: it is not a key in the blob store, %s"
                    .formatted(action, uri, root)));
  }

  private static <T> Uni<T> answer(CompletableFuture<T> request) {
    return Uni.createFrom().completionStage(request);
  }

  private static String asFolder(String key) {
    return key.endsWith("/") ? key : key + "/";
  }

  private static boolean isNoName(String segment) {
    return segment.isEmpty() || segment.equals(".") || segment.equals("..");
  }

  @SuppressWarnings("deprecation") // It is the checksum that every S3 server verifies.
  private static String md5(ByteString content) {
    var hasher = Hashing.md5().newHasher();
    content.asReadOnlyByteBufferList().forEach(hasher::putBytes);
    return Base64.getEncoder().encodeToString(hasher.hash().asBytes());
  }
}
