package turboprop.admin.read.data;

import io.vertx.mutiny.core.Vertx;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.s3.S3BlobStore;
import turboprop.runtime.blob.s3.S3Settings;
import turboprop.runtime.config.Configuration;

@Singleton
class TransfersBean {
  @Produces
  @Singleton
  Transfers transfers(
      BlobStore store, AdminUrlSigner local, Configuration configuration, Vertx vertx) {
    return store instanceof S3BlobStore bucket
        ? new S3Transfers(bucket, S3Settings.read(configuration).orElseThrow(), vertx)
        : local;
  }
}
