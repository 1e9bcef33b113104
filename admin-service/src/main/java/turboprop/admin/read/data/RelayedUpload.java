package turboprop.admin.read.data;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.buffer.Buffer;
import java.util.List;
import turboprop.runtime.blob.UploadRelay.PendingUpload;

/** An upload on its way to the store's server. It holds one part, and takes one call at a time. */
final class RelayedUpload {
  private final PendingUpload target;
  private final int partBytes;

  @SuppressWarnings("deprecation") // Flyte's API names an upload's content by its MD5.
  private final Hasher hasher = Hashing.md5().newHasher();

  private ByteString unsent = ByteString.EMPTY;

  RelayedUpload(PendingUpload target, int partBytes) {
    this.target = target;
    this.partBytes = partBytes;
  }

  Uni<Void> add(Buffer content) {
    byte[] bytes = content.getBytes();
    hasher.putBytes(bytes);
    unsent = unsent.concat(UnsafeByteOperations.unsafeWrap(bytes));
    return unsent.size() < partBytes ? Uni.createFrom().voidItem() : flush();
  }

  /** Publishes the content if its MD5 equals every promised one. It never replaces an object. */
  Uni<Void> publish(List<String> promisedMd5s) {
    HashCode md5 = hasher.hash();
    TransferRefused.unlessAsPromised(md5.toString(), promisedMd5s);
    return flush()
        .chain(() -> target.publish(ByteString.copyFrom(md5.asBytes())))
        .chain(
            isStored ->
                isStored
                    ? Uni.createFrom().voidItem()
                    : Uni.createFrom().failure(TransferRefused.otherContent()));
  }

  private Uni<Void> flush() {
    ByteString part = unsent;
    unsent = ByteString.EMPTY;
    return target.append(part);
  }
}
