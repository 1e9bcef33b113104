package turboprop.runtime.blob.s3;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.reactivestreams.FlowAdapters;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.model.CompleteMultipartUploadRequest;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.CopyObjectRequest;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.services.s3.model.UploadPartCopyRequest;

/**
 * Has the server copy objects within a bucket. No copy mixes two versions of its source.
 *
 * @param starters where requests start, since the SDK may block while it fetches credentials
 */
record S3Copier(S3AsyncClient client, String bucket, Executor starters) {
  /** A server copies this much well within the client's timeout. */
  private static final long PART_BYTES = 64 << 20;

  private static final int AT_ONCE = 4;

  Uni<Void> copyFolder(String from, String to) {
    var pages = client.listObjectsV2Paginator(list -> list.bucket(bucket).prefix(from));
    return Multi.createFrom()
        .publisher(FlowAdapters.toFlowPublisher(pages))
        .onItem()
        .transformToIterable(ListObjectsV2Response::contents)
        .onItem()
        .transformToUni(object -> copy(object, to + object.key().substring(from.length())))
        .merge(AT_ONCE)
        .onItem()
        .ignoreAsUni();
  }

  private Uni<?> copy(S3Object source, String key) {
    if (source.size() <= PART_BYTES) {
      var request =
          CopyObjectRequest.builder()
              .sourceBucket(bucket)
              .sourceKey(source.key())
              .destinationBucket(bucket)
              .destinationKey(key);
      return send(() -> client.copyObject(request.build()));
    }
    return send(() -> client.createMultipartUpload(upload -> upload.bucket(bucket).key(key)))
        .chain(upload -> copyInParts(source, key, upload.uploadId()));
  }

  private Uni<?> copyInParts(S3Object source, String key, String upload) {
    var end = CompleteMultipartUploadRequest.builder().bucket(bucket).key(key).uploadId(upload);
    Uni<?> abort =
        send(() -> client.abortMultipartUpload(it -> it.bucket(bucket).key(key).uploadId(upload)));
    return Multi.createFrom()
        .range(0, Math.toIntExact((source.size() + PART_BYTES - 1) / PART_BYTES))
        .onItem()
        .transformToUniAndConcatenate(index -> copyPart(source, key, upload, index))
        .collect()
        .asList()
        .map(parts -> end.multipartUpload(all -> all.parts(parts)).build())
        .chain(request -> send(() -> client.completeMultipartUpload(request)))
        .onFailure()
        .call(() -> abort)
        .onCancellation()
        .call(() -> abort);
  }

  private Uni<CompletedPart> copyPart(S3Object source, String key, String upload, int index) {
    long last = Math.min(source.size(), (index + 1) * PART_BYTES) - 1;
    var request =
        UploadPartCopyRequest.builder()
            .sourceBucket(bucket)
            .sourceKey(source.key())
            .copySourceIfMatch(source.eTag())
            .copySourceRange("bytes=" + index * PART_BYTES + "-" + last)
            .destinationBucket(bucket)
            .destinationKey(key)
            .uploadId(upload)
            .partNumber(index + 1);
    return send(() -> client.uploadPartCopy(request.build()))
        .map(answer -> answer.copyPartResult().eTag())
        .map(tag -> CompletedPart.builder().partNumber(index + 1).eTag(tag).build());
  }

  private <T> Uni<T> send(Supplier<CompletableFuture<T>> request) {
    return Uni.createFrom().completionStage(request).runSubscriptionOn(starters);
  }
}
