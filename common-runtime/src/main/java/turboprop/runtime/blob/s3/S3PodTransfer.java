package turboprop.runtime.blob.s3;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.async.AsyncRequestBody;
import software.amazon.awssdk.core.async.AsyncResponseTransformer;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3AsyncClientBuilder;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import turboprop.runtime.blob.PodTransfer;

/** Uses the same credentials as flytekit in that pod: its variables, or else the pod's role. */
final class S3PodTransfer implements PodTransfer {
  private record Location(String bucket, String key) {
    static Location of(String uri) {
      String[] parts = uri.substring(S3Provider.SCHEME.length()).split("/", 2);
      return new Location(parts[0], parts.length > 1 ? parts[1] : "");
    }
  }

  private final S3AsyncClient client;

  /** Uploads in parts. It is not used to download, since not every server can serve parts. */
  private final S3AsyncClient uploader;

  S3PodTransfer(Map<String, String> environment) {
    String region = S3Settings.regionIn(environment).orElse("us-east-1");
    S3AsyncClientBuilder builder =
        S3AsyncClient.builder()
            .region(Region.of(region))
            // Stores other than Amazon's may not know the newer checksums.
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED);
    String endpoint = environment.getOrDefault("FLYTE_AWS_ENDPOINT", "");
    if (endpoint.isEmpty()) {
      builder.crossRegionAccessEnabled(true);
    } else {
      builder.endpointOverride(URI.create(endpoint)).forcePathStyle(true);
    }
    String id = environment.getOrDefault("FLYTE_AWS_ACCESS_KEY_ID", "");
    if (!id.isEmpty()) {
      String secret = environment.getOrDefault("FLYTE_AWS_SECRET_ACCESS_KEY", "");
      builder.credentialsProvider(
          StaticCredentialsProvider.create(AwsBasicCredentials.create(id, secret)));
    }
    client = builder.build();
    uploader = builder.multipartEnabled(true).build();
  }

  @Override
  public InputStream open(String uri) throws IOException {
    Location at = Location.of(uri);
    return await(
        uri,
        client.getObject(
            get -> get.bucket(at.bucket()).key(at.key()),
            AsyncResponseTransformer.toBlockingInputStream()));
  }

  @Override
  public void write(String uri, byte[] content) throws IOException {
    put(uri, AsyncRequestBody.fromBytes(content));
  }

  @Override
  public void upload(Path file, String uri) throws IOException {
    put(uri, AsyncRequestBody.fromFile(file));
  }

  @Override
  public List<String> list(String prefix) throws IOException {
    Location at = Location.of(prefix + "/");
    List<String> names = new ArrayList<>();
    await(
        prefix,
        client
            .listObjectsV2Paginator(list -> list.bucket(at.bucket()).prefix(at.key()))
            .contents()
            .filter(object -> !object.key().endsWith("/"))
            .subscribe(object -> names.add(object.key().substring(at.key().length()))));
    return names;
  }

  private void put(String uri, AsyncRequestBody body) throws IOException {
    Location at = Location.of(uri);
    await(uri, uploader.putObject(put -> put.bucket(at.bucket()).key(at.key()), body));
  }

  private static <T> T await(String uri, CompletableFuture<T> request) throws IOException {
    try {
      return request.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof NoSuchKeyException
          ? new NoSuchFileException(uri)
          : new IOException(uri + ": " + e.getCause(), e);
    }
  }
}
