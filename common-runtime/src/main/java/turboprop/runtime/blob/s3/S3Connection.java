package turboprop.runtime.blob.s3;

import com.google.common.base.Suppliers;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.http.SdkHttpResponse;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.presigner.S3Presigner;

/**
 * The SDK's clients for the region that the bucket is in.
 *
 * <p>As in Flyte, AWS is asked for that region, and the configured one only says where to ask.
 * Another server is asked only if no region is configured.
 */
final class S3Connection implements AutoCloseable {
  private static final String FIRST_GUESS = "us-east-1";
  private static final String REGION_HEADER = "x-amz-bucket-region";

  private final S3Settings settings;
  private final AwsCredentialsProvider credentials;
  private final Executor starters;
  private final Supplier<AwsCredentialsProvider> signingCredentials;
  private final Supplier<S3Presigner> presigner;

  private volatile String region;
  private volatile S3AsyncClient client;
  private volatile boolean isRegionKnown;
  private @Nullable CompletableFuture<Void> search;

  S3Connection(
      S3Settings settings,
      Function<S3Access, AwsCredentialsProvider> credentialsOf,
      Executor starters) {
    this.settings = settings;
    this.credentials = credentialsOf.apply(settings.own());
    this.starters = starters;
    this.region = settings.own().region().orElse(FIRST_GUESS);
    this.client = S3Clients.client(settings.own(), region, credentials);
    this.isRegionKnown = !settings.own().asksForRegion();
    this.signingCredentials = Suppliers.memoize(() -> credentialsOf.apply(settings.forClients()));
    this.presigner = Suppliers.memoize(this::newPresigner);
  }

  /** Completes once the other methods may be used. After a failure, the next call asks again. */
  Uni<Void> findRegion() {
    return isRegionKnown
        ? Uni.createFrom().voidItem()
        : Uni.createFrom().completionStage(this::sharedSearch);
  }

  S3AsyncClient client() {
    return client;
  }

  /** It may block. */
  S3Presigner presigner() {
    return presigner.get();
  }

  /** It may block. */
  AwsCredentials signingCredentials() {
    return signingCredentials.get().resolveCredentials();
  }

  @Override
  public void close() {
    client.close();
  }

  /** Each caller gets a copy, so that one who cancels does not cancel it for the others. */
  private synchronized CompletableFuture<Void> sharedSearch() {
    if (search == null || search.isCompletedExceptionally()) {
      search =
          ask()
              .emitOn(starters)
              .invoke(this::moveTo)
              .replaceWithVoid()
              .subscribeAsCompletionStage();
    }
    return search.copy();
  }

  /** A refusal or a redirect names the region too, so this needs no permission. */
  private Uni<Optional<String>> ask() {
    return Uni.createFrom()
        .completionStage(() -> client.headBucket(to -> to.bucket(settings.bucket())))
        .runSubscriptionOn(starters)
        .map(answer -> answer.sdkHttpResponse().firstMatchingHeader(REGION_HEADER))
        .onFailure(S3Exception.class)
        .recoverWithUni(this::regionIn);
  }

  /** AWS names the region of every bucket that exists, and other servers may never name one. */
  private Uni<Optional<String>> regionIn(S3Exception refusal) {
    SdkHttpResponse answer = refusal.awsErrorDetails().sdkHttpResponse();
    Optional<String> named = answer.firstMatchingHeader(REGION_HEADER);
    if (named.isPresent() || (settings.own().endpoint().isPresent() && answer.statusCode() < 500)) {
      return Uni.createFrom().item(named);
    }
    String why = answer.statusCode() == 404 ? "the bucket does not exist" : refusal.getMessage();
    return Uni.createFrom()
        .failure(new IllegalStateException("cannot find the bucket's region: " + why, refusal));
  }

  private void moveTo(Optional<String> named) {
    String found = named.filter(name -> !name.isBlank()).orElse(region);
    if (!found.equals(region)) {
      S3AsyncClient first = client;
      client = S3Clients.client(settings.own(), found, credentials);
      region = found;
      first.close();
    }
    isRegionKnown = true;
  }

  private S3Presigner newPresigner() {
    S3Access access = settings.forClients();
    boolean hasOwnRegion = !access.region().equals(settings.own().region());
    return S3Clients.presigner(
        access, hasOwnRegion ? access.region().orElse(region) : region, signingCredentials.get());
  }
}
