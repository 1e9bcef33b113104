package turboprop.admin.read.data;

import flyteidl.service.CreateDownloadLocationRequest;
import flyteidl.service.CreateDownloadLocationResponse;
import flyteidl.service.CreateUploadLocationRequest;
import flyteidl.service.CreateUploadLocationResponse;
import flyteidl.service.MutinyDataProxyServiceGrpc.DataProxyServiceImplBase;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.Map;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.AlreadyExists;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.catalog.project.ProjectStore;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.UploadSigner;
import turboprop.runtime.config.Configuration;

@Singleton
@SuppressWarnings("deprecation") // Flyte deprecates CreateDownloadLocation, and clients call it.
@Typed(RpcProvider.class)
final class DataProxyRpcs extends DataProxyServiceImplBase implements RpcProvider {
  private final ProjectStore projects;
  private final BlobStore store;
  private final UrlSigners signers;
  private final Downloads downloads;
  private final DataProxySettings settings;

  DataProxyRpcs(
      ProjectStore projects,
      BlobStore store,
      UrlSigners signers,
      Downloads downloads,
      Configuration configuration) {
    this.projects = projects;
    this.store = store;
    this.signers = signers;
    this.downloads = downloads;
    this.settings = DataProxySettings.read(configuration);
  }

  @Override
  public Uni<CreateUploadLocationResponse> createUploadLocation(
      CreateUploadLocationRequest request) {
    UploadSigner signer = signers.forUploads(Caller.current());
    return projects
        .requireActive(request.getProject(), request.getDomain())
        .map(project -> store.root() + "/" + UploadKeys.of(request, settings.uploadPrefix()))
        .invoke(this::requireValidKey)
        .call(uri -> refuseOtherContent(request, uri, signer))
        .chain(uri -> location(request, uri, signer));
  }

  private void requireValidKey(String uri) {
    if (!store.contains(uri)) {
      throw new InvalidRequest(
          "Cannot upload to %s: the blob store does not allow that name".formatted(uri));
    }
  }

  /** A path can hold other content only if the client chose both its root and its file name. */
  private Uni<?> refuseOtherContent(
      CreateUploadLocationRequest request, String uri, UploadSigner signer) {
    if (request.getFilenameRoot().isEmpty() || request.getFilename().isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return signer
        .md5Of(uri)
        .invoke(
            stored -> {
              if (stored.isPresent() && !stored.get().equals(request.getContentMd5())) {
                throw new AlreadyExists(
                    "Cannot upload to %s: it exists, and content_md5 is not its MD5"
                        .formatted(uri));
              }
            });
  }

  private Uni<CreateUploadLocationResponse> location(
      CreateUploadLocationRequest request, String uri, UploadSigner signer) {
    var expiry = SignedUrl.expiry(request.getExpiresIn(), settings.uploadExpiry());
    var md5 = request.getContentMd5();
    // flytectl ignores the reply's headers, so they are required only of a client that asks.
    Map<String, String> headers =
        request.getAddContentMd5Metadata() ? signer.md5Headers(md5) : Map.of();
    return signer
        .uploadUrl(uri, md5, headers, expiry)
        .map(SignedUrl::new)
        .map(
            signed ->
                CreateUploadLocationResponse.newBuilder()
                    .setNativeUrl(uri)
                    .setSignedUrl(signed.url())
                    .setExpiresAt(signed.expiresAt())
                    .putAllHeaders(headers)
                    .build());
  }

  @Override
  public Uni<CreateDownloadLocationResponse> createDownloadLocation(
      CreateDownloadLocationRequest request) {
    return downloads
        .sign(request.getNativeUrl(), request.getExpiresIn(), Caller.current())
        .map(
            signed ->
                CreateDownloadLocationResponse.newBuilder()
                    .setSignedUrl(signed.url())
                    .setExpiresAt(signed.expiresAt())
                    .build());
  }
}
