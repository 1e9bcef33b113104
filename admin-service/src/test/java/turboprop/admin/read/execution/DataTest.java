package turboprop.admin.read.execution;

import static flyteidl.core.NodeExecution.Phase.QUEUED;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static io.grpc.Status.Code.INTERNAL;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;
import static turboprop.admin.testing.TransitionScript.data;
import static turboprop.admin.testing.TransitionScript.report;
import static turboprop.admin.testing.TransitionScript.task;
import static turboprop.admin.testing.TransitionScript.values;

import com.google.protobuf.ByteString;
import flyteidl.admin.NodeExecutionGetDataRequest;
import flyteidl.admin.NodeExecutionGetDataResponse;
import flyteidl.admin.WorkflowExecutionGetDataRequest;
import flyteidl.admin.WorkflowExecutionGetDataResponse;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskExecution;
import flyteidl.service.ArtifactType;
import flyteidl.service.CreateDownloadLinkRequest;
import flyteidl.service.GetDataRequest;
import flyteidl.service.GetDataResponse;
import io.quarkus.test.junit.QuarkusTest;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.v1.ExecutionRef;
import turboprop.workflow.types.Literals;

@QuarkusTest
@SuppressWarnings("deprecation") // Clients read the deprecated fields.
class DataTest {
  private final FakeCluster fakeCluster;
  private final AdminClient client;
  private final Blobs blobs;

  DataTest(FakeCluster fakeCluster, AdminClient client, Blobs blobs) {
    this.fakeCluster = fakeCluster;
    this.client = client;
    this.blobs = blobs;
  }

  @Test
  void dataIsThereInAnyPhaseAndEveryUrlResolves() {
    TransitionScript script =
        fakeCluster.execution().begins().then(task("n0", QUEUED).setInputs(data(2)));
    fakeCluster.record(script);
    assertThat(executionData(script).getFullInputs()).isEqualTo(values(1));
    assertThat(nodeData(script).getFullOutputs().getLiteralsMap()).isEmpty();

    script.attempt("n0", 0, report(TaskExecution.Phase.SUCCEEDED).setOutputs(data(3)));
    fakeCluster.record(script.then(task("n0", SUCCEEDED).setOutputs(data(4))).succeeds(data(5)));

    var urls = nodeData(script).getFlyteUrls();
    assertThat(get(urls.getInputs()).getLiteralMap()).isEqualTo(values(2));
    assertThat(get(url(script, "n0/0/o")).getLiteralMap()).isEqualTo(values(3));
    assertThat(get(urls.getOutputs() + "/x").getLiteral()).isEqualTo(Literals.of(4));
    assertThat(get(fakeCluster.seen(script).getClosure().getOutputs().getUri()).getLiteralMap())
        .isEqualTo(executionData(script).getFullOutputs())
        .isEqualTo(values(5));
    refused(INVALID_ARGUMENT, () -> get(url(script, "n0/o/y"))).contains("[x]");
    refused(INVALID_ARGUMENT, () -> get(url(script, "n0/1/o"))).contains("attempt 1");
    refused(NOT_FOUND, () -> get(url(script, "n9/o"))).contains("n9");
  }

  @Test
  void whatDoesNotFitIntoTheReplyGoesByUrl() throws IOException {
    LiteralMap large = text(12 << 20);
    Data data =
        blobs.carry(ExecutionRef.newBuilder().setUid("u").build(), large).await().indefinitely();
    TransitionScript script = fakeCluster.execution().begins();
    fakeCluster.record(script.then(task("n0", SUCCEEDED).setInputs(data).setOutputs(data)));

    var reply = nodeData(script);

    assertThat(reply.getFullOutputs().equals(large)).isTrue();
    assertThat(reply.getFullInputs().getLiteralsCount()).isZero();
    assertThat(reply.getInputs().getBytes()).isEqualTo(large.getSerializedSize());
    assertThat(download(reply.getInputs().getUrl()).equals(large.toByteString())).isTrue();
  }

  @Test
  void getDataSignsAValueThatIsTooLarge() throws IOException {
    LiteralMap huge = text(20 << 20);
    TransitionScript script = fakeCluster.execution().begins();
    fakeCluster.record(
        script.succeeds(
            blobs
                .carry(ExecutionRef.newBuilder().setUid("u").build(), huge)
                .await()
                .indefinitely()));

    assertThat(executionData(script).getOutputs().getBytes()).isEqualTo(huge.getSerializedSize());
    assertThat(get(url(script, "o")).hasPreSignedUrls()).isTrue();
    Literal value =
        Literal.parseFrom(download(get(url(script, "o/x")).getPreSignedUrls().getSignedUrl(0)));
    assertThat(value.equals(huge.getLiteralsOrThrow("x"))).isTrue();
  }

  @Test
  void dataThatCannotBeReadIsAnErrorAndNotAnEmptyMap() {
    BlobRef lost = blobs.names().of(ByteString.copyFromUtf8("never stored"));
    TransitionScript script = fakeCluster.execution().begins();
    fakeCluster.record(script.succeeds(Data.newBuilder().setBlob(lost).build()));

    refused(INTERNAL, () -> executionData(script)).contains(lost.getUri());
  }

  @Test
  void aDeckIsServedOnlyIfItExists() throws IOException {
    ByteString html = ByteString.copyFromUtf8("<p>deck</p>");
    String uri = blobs.store(html).await().indefinitely().getUri();
    TransitionScript script =
        fakeCluster.execution().begins().then(task("n0", SUCCEEDED).setDeckUri(uri));
    fakeCluster.record(
        script.then(task("none", SUCCEEDED)).then(task("lost", SUCCEEDED).setDeckUri(uri + "x")));

    assertThat(download(deckLink(script, "n0"))).isEqualTo(html);
    assertThat(
            download(
                get(nodeData(script).getFlyteUrls().getDeck()).getPreSignedUrls().getSignedUrl(0)))
        .isEqualTo(html);
    refused(NOT_FOUND, () -> deckLink(script, "none")).contains("no deck");
    refused(NOT_FOUND, () -> deckLink(script, "lost")).contains("no deck");
    refused(INVALID_ARGUMENT, () -> deckLink(script, "n9")).contains("n9");
  }

  private String deckLink(TransitionScript script, String node) {
    var request =
        CreateDownloadLinkRequest.newBuilder()
            .setArtifactType(ArtifactType.ARTIFACT_TYPE_DECK)
            .setNodeExecutionId(script.id(node));
    return client
        .dataProxy()
        .createDownloadLink(request.build())
        .getPreSignedUrls()
        .getSignedUrl(0);
  }

  private static LiteralMap text(int length) {
    return LiteralMap.newBuilder().putLiterals("x", Literals.of("t".repeat(length))).build();
  }

  private static ByteString download(String url) throws IOException {
    try (InputStream in = URI.create(url).toURL().openStream()) {
      return ByteString.readFrom(in);
    }
  }

  private static String url(TransitionScript script, String path) {
    return "flyte://v1/stories/development/" + script.id().getName() + "/" + path;
  }

  private GetDataResponse get(String url) {
    return client.dataProxy().getData(GetDataRequest.newBuilder().setFlyteUrl(url).build());
  }

  private WorkflowExecutionGetDataResponse executionData(TransitionScript script) {
    return client
        .admin()
        .getExecutionData(WorkflowExecutionGetDataRequest.newBuilder().setId(script.id()).build());
  }

  private NodeExecutionGetDataResponse nodeData(TransitionScript script) {
    return client
        .admin()
        .getNodeExecutionData(
            NodeExecutionGetDataRequest.newBuilder().setId(script.id("n0")).build());
  }
}
