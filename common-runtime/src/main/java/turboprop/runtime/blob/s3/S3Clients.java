package turboprop.runtime.blob.s3;

import static turboprop.runtime.blob.bucket.BucketStore.MAX_CONNECTIONS;
import static turboprop.runtime.blob.bucket.BucketStore.MAX_IDLE;
import static turboprop.runtime.blob.bucket.BucketStore.MAX_WAIT;
import static turboprop.runtime.blob.bucket.BucketStore.MAX_WAITING;
import static turboprop.runtime.blob.bucket.BucketStore.TIMEOUT;

import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.http.nio.netty.NettyNioAsyncHttpClient;
import software.amazon.awssdk.http.nio.netty.SdkEventLoopGroup;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3Configuration;
import software.amazon.awssdk.services.s3.presigner.S3Presigner;

/**
 * Builds the SDK's clients. The region and the defaults mode are always given, so a client with
 * keys never calls a metadata service. A client without keys may block while it fetches
 * credentials.
 */
final class S3Clients {
  /** Shared daemon threads. A client that owns its threads takes two seconds to close. */
  private static final SdkEventLoopGroup EVENT_LOOPS = SdkEventLoopGroup.builder().build();

  private S3Clients() {}

  static S3AsyncClient client(S3Access access, String region, AwsCredentialsProvider credentials) {
    var builder =
        S3AsyncClient.builder()
            .region(Region.of(region))
            .defaultsMode(DefaultsMode.STANDARD)
            // A client closes a provider that can be closed, and this one may outlast it.
            .credentialsProvider(() -> credentials.resolveCredentials())
            .serviceConfiguration(addressing(access).build())
            // Many servers other than Amazon's refuse trailing checksums. Writes carry an MD5.
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
            // Such servers also refuse to delete objects unless the request has a Content-MD5.
            .addPlugin(LegacyMd5Plugin.create())
            .httpClientBuilder(
                NettyNioAsyncHttpClient.builder()
                    .eventLoopGroup(EVENT_LOOPS)
                    .readTimeout(TIMEOUT)
                    .writeTimeout(TIMEOUT)
                    .connectionMaxIdleTime(MAX_IDLE)
                    .maxConcurrency(MAX_CONNECTIONS)
                    .maxPendingConnectionAcquires(MAX_WAITING)
                    .connectionAcquisitionTimeout(MAX_WAIT));
    access.endpoint().ifPresent(builder::endpointOverride);
    return builder.build();
  }

  @SuppressWarnings("deprecation") // The newer checksum settings exist only for clients.
  static S3Presigner presigner(S3Access access, String region, AwsCredentialsProvider credentials) {
    var builder =
        S3Presigner.builder()
            .region(Region.of(region))
            .credentialsProvider(credentials)
            // With validation on, a URL would hold only with a header that browsers do not send.
            .serviceConfiguration(addressing(access).checksumValidationEnabled(false).build());
    access.endpoint().ifPresent(builder::endpointOverride);
    return builder.build();
  }

  private static S3Configuration.Builder addressing(S3Access access) {
    return S3Configuration.builder()
        .pathStyleAccessEnabled(access.pathStyle())
        .chunkedEncodingEnabled(false);
  }

  static AwsCredentialsProvider credentials(S3Access access) {
    return access.keys().isPresent()
        ? StaticCredentialsProvider.create(fixed(access.keys().get()))
        : DefaultCredentialsProvider.builder().asyncCredentialUpdateEnabled(true).build();
  }

  private static AwsCredentials fixed(S3Access.Keys keys) {
    return keys.sessionToken().isPresent()
        ? AwsSessionCredentials.create(keys.id(), keys.secret(), keys.sessionToken().get())
        : AwsBasicCredentials.create(keys.id(), keys.secret());
  }
}
