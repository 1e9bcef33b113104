package turboprop.runtime.blob.s3;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.reactivestreams.FlowAdapters;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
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
import turboprop.runtime.blob.DownloadSigner;
import turboprop.runtime.blob.StoreThreads;
import turboprop.runtime.blob.UploadSigner;
import turboprop.runtime.blob.bucket.Bodies;
import turboprop.runtime.blob.bucket.BucketStore;
import turboprop.v1.BlobRef;

/** A bucket of S3, or of another server with its API. URIs are {@code s3://bucket/key}. */
final class S3BlobStore extends BucketStore {
  private static final int RANGE_PAST_THE_END = 416;

  private final String bucket;
  private final S3Connection connection;
  private final S3UrlSigner signer;

  private volatile boolean bucketSeen;

  S3BlobStore(S3Settings settings) {
    this(settings, S3Clients::credentials);
  }

  /** Requests start on a pool, since the SDK may fetch credentials on the calling thread. */
  S3BlobStore(S3Settings settings, Function<S3Access, AwsCredentialsProvider> credentials) {
    super(S3Provider.SCHEME + settings.bucket(), StoreThreads.pool());
    this.bucket = settings.bucket();
    this.connection = new S3Connection(settings, credentials, pool());
    this.signer = new S3UrlSigner(this, bucket, connection);
  }

  @Override
  public Optional<DownloadSigner> downloadSigner() {
    return Optional.of(signer);
  }

  @Override
  public Optional<UploadSigner> uploadSigner() {
    return Optional.of(signer);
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
            answer(client().listObjectsV2(to -> to.bucket(bucket).prefix(asFolder(key)).maxKeys(1)))
                .map(page -> !page.contents().isEmpty()));
  }

  @Override
  public Uni<Void> copyUnder(String prefix, String target) {
    return contains(target)
        ? run(
            "copy",
            prefix,
            key ->
                new S3Copier(client(), bucket, pool())
                    .copyFolder(asFolder(key), asFolder(keyOf(target))))
        : outside("copy to", target);
  }

  @Override
  public Uni<Void> deleteUnder(String prefix, Predicate<String> keep) {
    return run("delete", prefix, key -> deleteFolder(asFolder(key), keep));
  }

  @Override
  public void close() {
    super.close();
    connection.close();
  }

  @Override
  protected <T> Uni<T> start(Uni<T> request) {
    return connection.findRegion().chain(() -> super.start(request));
  }

  private Uni<Optional<ByteString>> get(String key, String range) {
    return answer(
            client()
                .getObject(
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
    var pages = client().listObjectsV2Paginator(to -> to.bucket(bucket).prefix(folder));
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
        .transformToUniAndConcatenate(objects -> delete(objects).runSubscriptionOn(pool()))
        .onItem()
        .ignoreAsUni();
  }

  private Uni<DeleteObjectsResponse> delete(List<ObjectIdentifier> objects) {
    Delete all = Delete.builder().objects(objects).quiet(true).build();
    return Uni.createFrom()
        .completionStage(() -> client().deleteObjects(to -> to.bucket(bucket).delete(all)))
        .invoke(
            answer -> {
              if (!answer.errors().isEmpty()) {
                throw new IllegalStateException(answer.errors().get(0).message());
              }
            });
  }

  private Uni<Void> put(String key, ByteString content) {
    ByteBuffer[] parts = Bodies.slices(content).toArray(ByteBuffer[]::new);
    return answer(
            client()
                .putObject(
                    to -> to.bucket(bucket).key(key).contentMD5(Bodies.base64(Bodies.md5(content))),
                    AsyncRequestBody.fromRemainingByteBuffersUnsafe(parts)))
        .replaceWithVoid();
  }

  private Uni<Optional<HeadObjectResponse>> head(String key) {
    return answer(client().headObject(to -> to.bucket(bucket).key(key)))
        .map(Optional::of)
        .onFailure(NoSuchKeyException.class)
        .recoverWithUni(() -> requireBucket().map(seen -> Optional.<HeadObjectResponse>empty()));
  }

  /** The answer to HEAD has no body, so a missing bucket would pass for a missing object. */
  private Uni<?> requireBucket() {
    return bucketSeen
        ? Uni.createFrom().voidItem()
        : answer(client().listObjectsV2(to -> to.bucket(bucket).maxKeys(1)))
            .invoke(() -> bucketSeen = true);
  }

  private S3AsyncClient client() {
    return connection.client();
  }

  private static <T> Uni<T> answer(CompletableFuture<T> request) {
    return Uni.createFrom().completionStage(request);
  }
}
