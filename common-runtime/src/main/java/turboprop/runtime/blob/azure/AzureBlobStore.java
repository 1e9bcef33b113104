package turboprop.runtime.blob.azure;

import com.azure.storage.blob.BlobServiceClient;
import com.azure.storage.blob.models.BlobStorageException;
import java.util.Optional;
import turboprop.runtime.blob.DownloadSigner;
import turboprop.runtime.blob.UploadRelay;
import turboprop.runtime.blob.bucket.BlockingBucketStore;

/**
 * A container of Azure Blob Storage. It writes URIs as {@code abfs://container/key}, and reads
 * every form of {@link AzureUri}.
 *
 * <p>Clients upload through admin. Azure's own URLs cannot be bound to an MD5, and need a header
 * and give a status that flytectl does not know.
 */
final class AzureBlobStore extends BlockingBucketStore {
  private final AzureSettings settings;
  private final DownloadSigner signer;
  private final UploadRelay relay;

  AzureBlobStore(AzureSettings settings, AzureContainer container, BlobServiceClient forClients) {
    super(AzureUri.SCHEME + settings.container(), container);
    this.settings = settings;
    this.signer = new AzureUrlSigner(this, settings, forClients);
    this.relay = new AzureUploads(this, container, settings.uploadConcurrency());
  }

  static AzureBlobStore open(AzureSettings settings) {
    BlobServiceClient own = AzureClients.client(settings.own());
    return new AzureBlobStore(
        settings,
        new AzureContainer(
            own.getBlobContainerClient(settings.container()), settings.uploadConcurrency()),
        settings.forClients().equals(settings.own())
            ? own
            : AzureClients.client(settings.forClients()));
  }

  @Override
  public Optional<DownloadSigner> downloadSigner() {
    return Optional.of(signer);
  }

  @Override
  public Optional<UploadRelay> uploadRelay() {
    return Optional.of(relay);
  }

  @Override
  protected Optional<String> keyIn(String uri) {
    return AzureUri.parse(uri)
        .filter(parts -> parts.isIn(settings.container(), settings.own().host()))
        .map(AzureUri::key);
  }

  /** Azure takes a backslash for a slash, and may drop the dots that end a name. */
  @Override
  protected boolean isName(String segment) {
    return super.isName(segment) && !segment.contains("\\") && !segment.endsWith(".");
  }

  /** The client's own message is the answer's XML, and says nothing if that is empty. */
  @Override
  protected String reason(Throwable failure) {
    return failure instanceof BlobStorageException refusal && refusal.getErrorCode() != null
        ? "%s (status %d)".formatted(refusal.getErrorCode(), refusal.getStatusCode())
        : super.reason(failure);
  }
}
