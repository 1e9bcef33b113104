package turboprop.admin.read.data;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE;

import io.smallrye.mutiny.Uni;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpClosedException;
import io.vertx.core.http.HttpHeaders;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.core.buffer.Buffer;
import io.vertx.mutiny.core.file.AsyncFile;
import io.vertx.mutiny.core.http.HttpServerRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import turboprop.runtime.blob.BlobStore;

/** Receives one PUT, no faster than the disk writes. The file is durable before the reply. */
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

  Uni<Void> saveAs(String uri, String signedMd5) {
    String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
    if (length != null) {
      checkSize(Long.parseLong(length));
    }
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
        .chain(file -> copyBodyTo(file).eventually(file::close));
  }

  private Uni<Void> copyBodyTo(AsyncFile file) {
    // If the client disconnected while the file was being opened, no later event reports it.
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
        .transformToUniAndConcatenate(chunks -> file.write(joined(chunks)))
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
