package turboprop.runtime.blob.azure;

import com.azure.core.util.BinaryData;
import com.azure.core.util.Context;
import com.azure.core.util.polling.LongRunningOperationStatus;
import com.azure.storage.blob.BlobClient;
import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.models.BlobErrorCode;
import com.azure.storage.blob.models.BlobHttpHeaders;
import com.azure.storage.blob.models.BlobListDetails;
import com.azure.storage.blob.models.BlobProperties;
import com.azure.storage.blob.models.BlobRange;
import com.azure.storage.blob.models.BlobRequestConditions;
import com.azure.storage.blob.models.BlobStorageException;
import com.azure.storage.blob.models.DownloadRetryOptions;
import com.azure.storage.blob.models.ListBlobsOptions;
import com.azure.storage.blob.models.ParallelTransferOptions;
import com.azure.storage.blob.options.BlobUploadFromFileOptions;
import com.azure.storage.blob.options.BlockBlobCommitBlockListOptions;
import com.azure.storage.blob.options.BlockBlobSimpleUploadOptions;
import com.azure.storage.blob.options.BlockBlobStageBlockOptions;
import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.blob.bucket.Bodies;
import turboprop.runtime.blob.bucket.BucketClient;

/**
 * The calls on one container. In an account with a hierarchical namespace each folder is a blob
 * too, which its metadata marks.
 */
final class AzureContainer implements BucketClient {
  private static final int RANGE_PAST_THE_END = 416;
  private static final BlobErrorCode FOLDER_NOT_EMPTY =
      BlobErrorCode.fromString("DirectoryIsNotEmpty");

  private static final long FILE_BLOCK_BYTES = 8 * 1024 * 1024;
  private static final long MAX_BLOCKS = 50_000;

  /** Within an account a copy is usually done at once, but the server may take its time. */
  private static final Duration COPY_TIMEOUT = Duration.ofMinutes(10);

  private static final Duration COPY_POLL_INTERVAL = Duration.ofMillis(200);

  private final BlobContainerClient container;
  private final int concurrency;

  AzureContainer(BlobContainerClient container, int concurrency) {
    this.container = container;
    this.concurrency = concurrency;
  }

  @Override
  public Optional<StoredObject> describe(String key) {
    return ifPresent(() -> blob(key).getProperties())
        .filter(found -> !isFolder(key, found.getMetadata()))
        .map(found -> new StoredObject(found.getBlobSize(), md5In(found)));
  }

  @Override
  public Optional<ByteString> read(String key, long from, int length) {
    var content = ByteString.newOutput();
    var range = new BlobRange(from, (long) length);
    var retries = new DownloadRetryOptions().setMaxRetryRequests(AzureClients.MAX_ATTEMPTS - 1);
    try {
      return ifPresent(
              () ->
                  blob(key)
                      .downloadStreamWithResponse(
                          content, range, retries, null, false, null, Context.NONE))
          .map(answer -> content.toByteString());
    } catch (BlobStorageException e) {
      if (e.getStatusCode() == RANGE_PAST_THE_END) {
        return describe(key).map(found -> ByteString.EMPTY);
      }
      throw e;
    }
  }

  @Override
  public Optional<InputStream> open(String key) {
    return describe(key).map(found -> blob(key).openInputStream());
  }

  /** In one request, since two writers of one blob would discard each other's blocks. */
  @Override
  public void write(String key, ByteString content) {
    var request = new BlockBlobSimpleUploadOptions(body(content));
    request.setContentMd5(Bodies.md5(content).toByteArray());
    blob(key).getBlockBlobClient().uploadWithResponse(request, null, Context.NONE);
  }

  @Override
  public void upload(Path file, String key) throws IOException {
    var blocks =
        new ParallelTransferOptions()
            .setMaxSingleUploadSizeLong(FILE_BLOCK_BYTES)
            .setBlockSizeLong(Math.max(FILE_BLOCK_BYTES, Files.size(file) / MAX_BLOCKS + 1))
            .setMaxConcurrency(concurrency);
    var request = new BlobUploadFromFileOptions(file.toString()).setParallelTransferOptions(blocks);
    blob(key).uploadFromFileWithResponse(request, null, Context.NONE);
  }

  @Override
  public ListedPage list(String prefix, Optional<String> token, int limit) {
    var request =
        new ListBlobsOptions()
            .setPrefix(prefix)
            .setMaxResultsPerPage(limit)
            .setDetails(new BlobListDetails().setRetrieveMetadata(true));
    var page =
        container.listBlobs(request, token.orElse(null), null).iterableByPage().iterator().next();
    return new ListedPage(
        page.getValue().stream()
            .map(it -> new ListedObject(it.getName(), isFolder(it.getName(), it.getMetadata())))
            .toList(),
        Optional.ofNullable(page.getContinuationToken()).filter(next -> !next.isEmpty()));
  }

  @Override
  public void copy(String key, String target) throws IOException {
    var copying = blob(target).beginCopy(blob(key).getBlobUrl(), COPY_POLL_INTERVAL);
    var end = copying.waitForCompletion(COPY_TIMEOUT);
    if (!end.getStatus().equals(LongRunningOperationStatus.SUCCESSFULLY_COMPLETED)) {
      throw new IOException("the copy of %s ended as %s".formatted(key, end.getStatus()));
    }
  }

  @Override
  public void delete(String key) {
    try {
      blob(key).delete();
    } catch (BlobStorageException e) {
      if (!isMissing(e) && !FOLDER_NOT_EMPTY.equals(e.getErrorCode())) {
        throw e;
      }
    }
  }

  /** Stores a block, which nobody sees until it is committed. Azure drops it after a week. */
  void stage(String key, String blockId, ByteString content) {
    var request = new BlockBlobStageBlockOptions(blockId, body(content));
    request.setContentMd5(Bodies.md5(content).toByteArray());
    blob(key).getBlockBlobClient().stageBlockWithResponse(request, null, Context.NONE);
  }

  /** Makes a blob of these blocks. It fails if the blob exists. */
  void commit(String key, List<String> blockIds, ByteString md5) {
    var request =
        new BlockBlobCommitBlockListOptions(blockIds)
            .setHeaders(new BlobHttpHeaders().setContentMd5(md5.toByteArray()))
            .setRequestConditions(new BlobRequestConditions().setIfNoneMatch("*"));
    blob(key).getBlockBlobClient().commitBlockListWithResponse(request, null, Context.NONE);
  }

  private BlobClient blob(String key) {
    return container.getBlobClient(key);
  }

  private static BinaryData body(ByteString content) {
    return BinaryData.fromListByteBuffer(Bodies.slices(content));
  }

  private static <T> Optional<T> ifPresent(Supplier<T> request) {
    try {
      return Optional.of(request.get());
    } catch (BlobStorageException e) {
      if (isMissing(e)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** By the error's code, since a missing container has the same status. */
  private static boolean isMissing(BlobStorageException refusal) {
    return BlobErrorCode.BLOB_NOT_FOUND.equals(refusal.getErrorCode());
  }

  private static boolean isFolder(String key, @Nullable Map<String, String> metadata) {
    return key.endsWith("/")
        || Bodies.valueIn(metadata, "hdi_isfolder").filter("true"::equalsIgnoreCase).isPresent();
  }

  /** The server has no MD5 of a blob that was made of blocks, unless the writer gave one. */
  private static ByteString md5In(BlobProperties blob) {
    return Optional.ofNullable(blob.getContentMd5())
        .filter(md5 -> md5.length > 0)
        .map(ByteString::copyFrom)
        .or(() -> Bodies.statedMd5(blob.getMetadata()))
        .orElse(Bodies.UNKNOWN_MD5);
  }
}
