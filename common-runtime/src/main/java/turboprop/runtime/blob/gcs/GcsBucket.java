package turboprop.runtime.blob.gcs;

import com.google.cloud.ReadChannel;
import com.google.cloud.storage.Blob;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.BlobInfo;
import com.google.cloud.storage.Storage;
import com.google.cloud.storage.Storage.BlobField;
import com.google.cloud.storage.Storage.BlobListOption;
import com.google.cloud.storage.Storage.BlobTargetOption;
import com.google.cloud.storage.Storage.BlobWriteOption;
import com.google.cloud.storage.Storage.CopyRequest;
import com.google.cloud.storage.StorageException;
import com.google.common.base.Throwables;
import com.google.common.collect.Streams;
import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;
import turboprop.runtime.blob.bucket.Bodies;
import turboprop.runtime.blob.bucket.BucketClient;

/** The calls on one bucket. They need permissions only on its objects. */
final class GcsBucket implements BucketClient {
  /** A larger object is sent in parts of this size, and is visible only after the last. */
  private static final int PART_BYTES = 8 * 1024 * 1024;

  /** The server copies this much well within the timeout. */
  private static final long COPY_MEGABYTES = 64;

  private static final int NOT_FOUND = 404;

  private final GcsConnection connection;
  private final String bucket;
  private volatile boolean bucketSeen;

  GcsBucket(GcsConnection connection, String bucket) {
    this.connection = connection;
    this.bucket = bucket;
  }

  @Override
  public Optional<StoredObject> describe(String key) {
    Blob found = storage().get(id(key));
    return found == null ? missing() : Optional.of(new StoredObject(found.getSize(), md5In(found)));
  }

  @Override
  public Optional<ByteString> read(String key, long from, int length) throws IOException {
    try (ReadChannel reader = storage().reader(id(key))) {
      // Without a buffer of its own, which would take megabytes for the smallest object.
      reader.setChunkSize(0);
      reader.seek(from);
      return Optional.of(ByteString.readFrom(Channels.newInputStream(reader.limit(from + length))));
    } catch (IOException | StorageException e) {
      if (isNotFound(e)) {
        return missing();
      }
      throw e;
    }
  }

  @Override
  public Optional<InputStream> open(String key) {
    return describe(key).map(found -> Channels.newInputStream(storage().reader(id(key))));
  }

  @Override
  public void write(String key, ByteString content) throws IOException {
    BlobInfo.Builder object = BlobInfo.newBuilder(id(key));
    if (content.size() <= PART_BYTES) {
      storage()
          .create(object.build(), content.toByteArray(), BlobTargetOption.disableGzipContent());
    } else {
      var checksum = new CRC32C();
      content.asReadOnlyByteBufferList().forEach(checksum::update);
      object.setCrc32cFromHexString("%08x".formatted(checksum.getValue()));
      storage()
          .createFrom(
              object.build(), content.newInput(), PART_BYTES, BlobWriteOption.crc32cMatch());
    }
  }

  @Override
  public void upload(Path file, String key) throws IOException {
    try (InputStream content = Files.newInputStream(file)) {
      if (Files.size(file) <= PART_BYTES) {
        write(key, ByteString.readFrom(content));
      } else {
        storage().createFrom(BlobInfo.newBuilder(id(key)).build(), content, PART_BYTES);
      }
    }
  }

  @Override
  public ListedPage list(String prefix, Optional<String> token, int limit) {
    List<BlobListOption> options = new ArrayList<>();
    options.add(BlobListOption.prefix(prefix));
    options.add(BlobListOption.pageSize(limit));
    options.add(BlobListOption.fields(BlobField.NAME));
    token.map(BlobListOption::pageToken).ifPresent(options::add);
    var page = storage().list(bucket, options.toArray(BlobListOption[]::new));
    return new ListedPage(
        Streams.stream(page.getValues())
            .map(object -> new ListedObject(object.getName(), object.getName().endsWith("/")))
            .toList(),
        page.hasNextPage() ? Optional.of(page.getNextPageToken()) : Optional.empty());
  }

  @Override
  public void copy(String key, String target) {
    var request = CopyRequest.newBuilder().setSource(id(key)).setTarget(id(target));
    storage().copy(request.setMegabytesCopiedPerChunk(COPY_MEGABYTES).build()).getResult();
  }

  @Override
  public void delete(String key) {
    storage().delete(id(key));
  }

  /** The server answers 404 for a missing bucket too. A listing tells the two apart. */
  private <T> Optional<T> missing() {
    if (!bucketSeen) {
      list("", Optional.empty(), 1);
      bucketSeen = true;
    }
    return Optional.empty();
  }

  private Storage storage() {
    return connection.storage();
  }

  private BlobId id(String key) {
    return BlobId.of(bucket, key);
  }

  /** The server has no MD5 of an object that was put together from others. */
  private static ByteString md5In(Blob object) {
    return Bodies.decodeMd5(object.getMd5())
        .or(() -> Bodies.statedMd5(object.getMetadata()))
        .orElse(Bodies.UNKNOWN_MD5);
  }

  private static boolean isNotFound(Exception failure) {
    return Throwables.getCausalChain(failure).stream()
        .anyMatch(cause -> cause instanceof StorageException e && e.getCode() == NOT_FOUND);
  }
}
