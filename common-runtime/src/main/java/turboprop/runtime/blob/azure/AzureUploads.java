package turboprop.runtime.blob.azure;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import turboprop.runtime.blob.UploadRelay;
import turboprop.runtime.blob.bucket.Bodies;

/** Stores an upload as blocks while it arrives, so that it needs no disk and little memory. */
record AzureUploads(AzureBlobStore store, AzureContainer container, int concurrency)
    implements UploadRelay {
  private static final int BLOCK_BYTES = 1024 * 1024;

  @Override
  public int partBytes() {
    return concurrency * BLOCK_BYTES;
  }

  @Override
  public Uni<PendingUpload> begin(String uri) {
    return md5Of(uri)
        .map(
            stored ->
                stored.isPresent() ? new RepeatedUpload(stored.get()) : new BlockUpload(this, uri));
  }

  @Override
  public Uni<Optional<ByteString>> md5Of(String uri) {
    return store.md5Of(uri);
  }

  /** The object exists and stays, so nothing is sent. */
  private record RepeatedUpload(ByteString storedMd5) implements PendingUpload {
    @Override
    public Uni<Void> append(ByteString part) {
      return Uni.createFrom().voidItem();
    }

    @Override
    public Uni<Boolean> publish(ByteString md5) {
      return Uni.createFrom().item(md5.equals(storedMd5));
    }
  }

  private static final class BlockUpload implements PendingUpload {
    private final AzureUploads uploads;
    private final String uri;
    private final List<String> blockIds = new ArrayList<>();

    BlockUpload(AzureUploads uploads, String uri) {
      this.uploads = uploads;
      this.uri = uri;
    }

    /** What exceeds a whole number of blocks is shared out, so that it makes no tiny one. */
    @Override
    public Uni<Void> append(ByteString part) {
      if (part.isEmpty()) {
        return Uni.createFrom().voidItem();
      }
      int count = Math.max(1, part.size() / BLOCK_BYTES);
      int size = (part.size() + count - 1) / count;
      List<Uni<String>> blocks = new ArrayList<>();
      for (int from = 0; from < part.size(); from += size) {
        blocks.add(stage(part.substring(from, Math.min(part.size(), from + size))));
      }
      return Uni.join().all(blocks).andFailFast().replaceWithVoid();
    }

    /** If another upload came first, the commit fails, and that one's content decides. */
    @Override
    public Uni<Boolean> publish(ByteString md5) {
      return uploads
          .store()
          .call(
              "write",
              uri,
              key -> {
                uploads.container().commit(key, blockIds, md5);
                return true;
              })
          .onFailure()
          .recoverWithUni(failure -> compareWithStored(md5, failure));
    }

    private Uni<Boolean> compareWithStored(ByteString md5, Throwable failure) {
      return uploads
          .md5Of(uri)
          .chain(
              stored ->
                  stored.isPresent()
                      ? Uni.createFrom().item(md5.equals(stored.get()))
                      : Uni.createFrom().failure(failure));
    }

    /** The id is random, so that concurrent uploads to one path cannot mix their blocks. */
    private Uni<String> stage(ByteString block) {
      String id = Bodies.base64(ByteString.copyFromUtf8(UUID.randomUUID().toString()));
      blockIds.add(id);
      return uploads
          .store()
          .call(
              "write",
              uri,
              key -> {
                uploads.container().stage(key, id, block);
                return id;
              });
    }
  }
}
