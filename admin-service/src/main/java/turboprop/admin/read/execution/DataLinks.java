package turboprop.admin.read.execution;

import com.google.protobuf.Duration;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.service.ArtifactType;
import flyteidl.service.CreateDownloadLinkRequest;
import flyteidl.service.CreateDownloadLinkResponse;
import flyteidl.service.GetDataRequest;
import flyteidl.service.GetDataResponse;
import flyteidl.service.MutinyDataProxyServiceGrpc.DataProxyServiceImplBase;
import flyteidl.service.PreSignedURLs;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.TreeSet;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.read.data.Downloads;
import turboprop.admin.read.execution.HistoryReader.InputsAndOutputs;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.machine.ContentNames;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;

/** The data proxy's calls that start from an execution: GetData and CreateDownloadLink. */
@Singleton
@Typed(RpcProvider.class)
final class DataLinks extends DataProxyServiceImplBase implements RpcProvider {
  private static final Duration USUAL_EXPIRY = Duration.getDefaultInstance();

  private final HistoryReader history;
  private final BlobStore store;
  private final Blobs blobs;
  private final Downloads downloads;

  DataLinks(HistoryReader history, BlobStore store, Blobs blobs, Downloads downloads) {
    this.history = history;
    this.store = store;
    this.blobs = blobs;
    this.downloads = downloads;
  }

  @Override
  public Uni<GetDataResponse> getData(GetDataRequest request) {
    return get(FlyteUrl.parse(request.getFlyteUrl()), Caller.current());
  }

  @SuppressWarnings("deprecation") // Older clients read the top-level fields.
  @Override
  public Uni<CreateDownloadLinkResponse> createDownloadLink(CreateDownloadLinkRequest request) {
    Caller caller = Caller.current();
    if (request.getArtifactType() != ArtifactType.ARTIFACT_TYPE_DECK
        || !request.hasNodeExecutionId()) {
      throw new InvalidRequest("Cannot create a link: it must be to the deck of a node execution");
    }
    return deck(request.getNodeExecutionId())
        .chain(uri -> sign(uri, request.getExpiresIn(), caller))
        .map(
            urls ->
                CreateDownloadLinkResponse.newBuilder()
                    .setPreSignedUrls(urls)
                    .addAllSignedUrl(urls.getSignedUrlList())
                    .setExpiresAt(urls.getExpiresAt())
                    .build());
  }

  private Uni<GetDataResponse> get(FlyteUrl url, Caller caller) {
    if (url.part() == FlyteUrl.Part.DECK) {
      return deck(url.nodeId()).chain(uri -> byUrl(uri, caller));
    }
    return find(url)
        .map(found -> url.part() == FlyteUrl.Part.INPUTS ? found.inputs() : found.outputs())
        .chain(data -> url.variable().isEmpty() ? whole(data, caller) : one(url, data, caller));
  }

  private Uni<InputsAndOutputs> find(FlyteUrl url) {
    if (url.node().isEmpty()) {
      return history.executionData(url.execution());
    }
    Uni<InputsAndOutputs> ofNode = history.node(url.nodeId()).map(HistoryReader.WithData::data);
    return url.attempt().isEmpty()
        ? ofNode
        : ofNode.chain(
            () ->
                invalidIfMissing(history.attempt(url.nodeId(), url.attempt().getAsInt()))
                    .map(HistoryReader.WithData::data));
  }

  private Uni<GetDataResponse> whole(Data data, Caller caller) {
    return data.getBlob().getSize() > DataReplies.REPLY_BYTES
        ? byUrl(data.getBlob().getUri(), caller)
        : blobs.open(data).map(map -> GetDataResponse.newBuilder().setLiteralMap(map).build());
  }

  private Uni<GetDataResponse> one(FlyteUrl url, Data data, Caller caller) {
    return blobs
        .open(data)
        .map(values -> variable(url, values))
        .chain(
            value ->
                value.getSerializedSize() <= DataReplies.REPLY_BYTES
                    ? Uni.createFrom().item(GetDataResponse.newBuilder().setLiteral(value).build())
                    : stored(value, data.getBlob()).chain(uri -> byUrl(uri, caller)));
  }

  private Uni<String> stored(Literal value, BlobRef source) {
    return Uni.createFrom()
        .item(value::toByteString)
        .runSubscriptionOn(Infrastructure.getDefaultWorkerPool())
        .chain(content -> blobs.store(ContentNames.beside(source), content))
        .map(blob -> blob.getUri());
  }

  private static Literal variable(FlyteUrl url, LiteralMap values) {
    if (!values.containsLiterals(url.variable())) {
      throw new InvalidRequest(
          "Cannot read '%s': the variables there are %s"
              .formatted(url, new TreeSet<>(values.getLiteralsMap().keySet())));
    }
    return values.getLiteralsOrThrow(url.variable());
  }

  private Uni<String> deck(NodeExecutionIdentifier id) {
    return invalidIfMissing(history.node(id))
        .map(node -> node.subject().latest().getDeckUri())
        .call(uri -> exists(uri).invoke(exists -> requireDeck(exists, id)));
  }

  private Uni<Boolean> exists(String uri) {
    return store.contains(uri)
        ? store.find(uri).map(found -> found.isPresent())
        : Uni.createFrom().item(false);
  }

  private static void requireDeck(boolean exists, NodeExecutionIdentifier id) {
    if (!exists) {
      throw new NotFound("There is no deck for " + HistoryReader.describe(id));
    }
  }

  private static <T> Uni<T> invalidIfMissing(Uni<T> search) {
    return search
        .onFailure(NotFound.class)
        .transform(missing -> new InvalidRequest(String.valueOf(missing.getMessage())));
  }

  private Uni<GetDataResponse> byUrl(String uri, Caller caller) {
    return sign(uri, USUAL_EXPIRY, caller)
        .map(urls -> GetDataResponse.newBuilder().setPreSignedUrls(urls).build());
  }

  private Uni<PreSignedURLs> sign(String uri, Duration expiresIn, Caller caller) {
    return downloads
        .sign(uri, expiresIn, caller)
        .map(
            signed ->
                PreSignedURLs.newBuilder()
                    .addSignedUrl(signed.url())
                    .setExpiresAt(signed.expiresAt())
                    .build());
  }
}
