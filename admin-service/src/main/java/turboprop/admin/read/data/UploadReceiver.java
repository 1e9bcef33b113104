package turboprop.admin.read.data;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE;

import io.smallrye.mutiny.Uni;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpClosedException;
import io.vertx.core.http.HttpHeaders;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.core.buffer.Buffer;
import io.vertx.mutiny.core.http.HttpServerRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.UploadRelay;

/** Receives one PUT, no faster than the store takes it. The object is durable before the reply. */
final class UploadReceiver {
  private static final int CHUNKS_PER_WRITE = 32;

  private final Vertx vertx;
  private final BlobStore store;
  private final HttpServerRequest request;
  private final long maxBytes;
  private long received;

  UploadReceiver(Vertx vertx, BlobStore store, HttpServerRequest request, long maxBytes) {
    this.vertx = vertx;
    this.store = store;
    this.request = request;
    this.maxBytes = maxBytes;
  }

  /** For a store that has a server. */
  Uni<Void> relayTo(UploadRelay relay, String uri, String signedMd5) {
    checkStatedSize();
    List<String> md5s = promisedMd5s(signedMd5);
    return relay
        .begin(uri)
        .map(pending -> new RelayedUpload(pending, relay.partBytes()))
        .chain(upload -> readBody(upload::add).chain(() -> upload.publish(md5s)));
  }

  /** For a store that is a folder. */
  Uni<Void> saveAs(String uri, String signedMd5) {
    checkStatedSize();
    List<String> md5s = promisedMd5s(signedMd5);
    return vertx
        .executeBlocking(() -> StagedUpload.in(Path.of(store.root())), false)
        .chain(
            staged ->
                receive(staged)
                    .chain(
                        () ->
                            vertx.executeBlocking(
                                () -> staged.publishAs(Path.of(uri), md5s), false))
                    .eventually(() -> vertx.executeBlocking(staged::discard, false)))
        .chain(() -> store.seal(uri));
  }

  private Uni<Void> receive(StagedUpload staged) {
    return vertx
        .fileSystem()
        .open(staged.file().toString(), new OpenOptions().setCreateNew(true))
        .chain(file -> readBody(file::write).eventually(file::close));
  }

  private Uni<Void> readBody(Function<Buffer, Uni<Void>> sink) {
    // If the client disconnected while the upload was being prepared, no later event reports it.
    if (request.response().closed()) {
      throw new HttpClosedException("The client left");
    }
    if ("100-continue".equalsIgnoreCase(request.getHeader(HttpHeaders.EXPECT))) {
      request.response().writeContinue();
    }
    return request
        .toMulti()
        .invoke(this::count)
        .group()
        .intoLists()
        .of(CHUNKS_PER_WRITE)
        .onItem()
        .transformToUniAndConcatenate(chunks -> sink.apply(joined(chunks)))
        .onItem()
        .ignoreAsUni();
  }

  private List<String> promisedMd5s(String signed) {
    List<String> md5s = new ArrayList<>();
    if (!signed.isEmpty()) {
      md5s.add(signed);
    }
    String header = request.getHeader("Content-MD5");
    if (header != null) {
      try {
        md5s.add(HexFormat.of().formatHex(Base64.getDecoder().decode(header)));
      } catch (IllegalArgumentException e) {
        throw new TransferRefused(BAD_REQUEST, "Content-MD5 is not base64");
      }
    }
    return md5s;
  }

  private void count(Buffer chunk) {
    received += chunk.length();
    checkSize(received);
  }

  private void checkStatedSize() {
    String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
    if (length != null) {
      checkSize(Long.parseLong(length));
    }
  }

  private void checkSize(long bytes) {
    if (bytes > maxBytes) {
      throw new TransferRefused(
          REQUEST_ENTITY_TOO_LARGE,
          "An upload may have at most %d bytes (turboprop.admin.maxUploadSize)"
              .formatted(maxBytes));
    }
  }

  private static Buffer joined(List<Buffer> chunks) {
    Buffer all = Buffer.buffer(chunks.stream().mapToInt(Buffer::length).sum());
    chunks.forEach(all::appendBuffer);
    return all;
  }
}
