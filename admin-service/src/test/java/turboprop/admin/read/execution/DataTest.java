package turboprop.admin.read.execution;

import static flyteidl.core.NodeExecution.Phase.QUEUED;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static io.grpc.Status.Code.INTERNAL;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;
import static turboprop.admin.testing.Story.data;
import static turboprop.admin.testing.Story.report;
import static turboprop.admin.testing.Story.task;
import static turboprop.admin.testing.Story.values;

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
import turboprop.admin.testing.Stage;
import turboprop.admin.testing.Story;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.v1.ExecutionRef;
import turboprop.workflow.types.Literals;

@QuarkusTest
@SuppressWarnings("deprecation") // Clients read the deprecated fields.
class DataTest {
  private final Stage stage;
  private final AdminClient client;
  private final Blobs blobs;

  DataTest(Stage stage, AdminClient client, Blobs blobs) {
    this.stage = stage;
    this.client = client;
    this.blobs = blobs;
  }

  @Test
  void dataIsThereInAnyPhaseAndEveryUrlResolves() {
    Story story = stage.execution().begins().then(task("n0", QUEUED).setInputs(data(2)));
    stage.record(story);
    assertThat(executionData(story).getFullInputs()).isEqualTo(values(1));
    assertThat(nodeData(story).getFullOutputs().getLiteralsMap()).isEmpty();

    story.attempt("n0", 0, report(TaskExecution.Phase.SUCCEEDED).setOutputs(data(3)));
    stage.record(story.then(task("n0", SUCCEEDED).setOutputs(data(4))).succeeds(data(5)));

    var urls = nodeData(story).getFlyteUrls();
    assertThat(get(urls.getInputs()).getLiteralMap()).isEqualTo(values(2));
    assertThat(get(url(story, "n0/0/o")).getLiteralMap()).isEqualTo(values(3));
    assertThat(get(urls.getOutputs() + "/x").getLiteral()).isEqualTo(Literals.of(4));
    assertThat(get(stage.seen(story).getClosure().getOutputs().getUri()).getLiteralMap())
        .isEqualTo(executionData(story).getFullOutputs())
        .isEqualTo(values(5));
    refused(INVALID_ARGUMENT, () -> get(url(story, "n0/o/y"))).contains("[x]");
    refused(INVALID_ARGUMENT, () -> get(url(story, "n0/1/o"))).contains("attempt 1");
    refused(NOT_FOUND, () -> get(url(story, "n9/o"))).contains("n9");
  }

  @Test
  void whatDoesNotFitIntoTheReplyGoesByUrl() throws IOException {
    LiteralMap large = text(12 << 20);
    Data data =
        blobs.carry(ExecutionRef.newBuilder().setUid("u").build(), large).await().indefinitely();
    Story story = stage.execution().begins();
    stage.record(story.then(task("n0", SUCCEEDED).setInputs(data).setOutputs(data)));

    var reply = nodeData(story);

    assertThat(reply.getFullOutputs().equals(large)).isTrue();
    assertThat(reply.getFullInputs().getLiteralsCount()).isZero();
    assertThat(reply.getInputs().getBytes()).isEqualTo(large.getSerializedSize());
    assertThat(download(reply.getInputs().getUrl()).equals(large.toByteString())).isTrue();
  }

  @Test
  void getDataSignsAValueThatIsTooLarge() throws IOException {
    LiteralMap huge = text(20 << 20);
    Story story = stage.execution().begins();
    stage.record(
        story.succeeds(
            blobs
                .carry(ExecutionRef.newBuilder().setUid("u").build(), huge)
                .await()
                .indefinitely()));

    assertThat(executionData(story).getOutputs().getBytes()).isEqualTo(huge.getSerializedSize());
    assertThat(get(url(story, "o")).hasPreSignedUrls()).isTrue();
    Literal value =
        Literal.parseFrom(download(get(url(story, "o/x")).getPreSignedUrls().getSignedUrl(0)));
    assertThat(value.equals(huge.getLiteralsOrThrow("x"))).isTrue();
  }

  @Test
  void dataThatCannotBeReadIsAnErrorAndNotAnEmptyMap() {
    BlobRef lost = blobs.names().of(ByteString.copyFromUtf8("never stored"));
    Story story = stage.execution().begins();
    stage.record(story.succeeds(Data.newBuilder().setBlob(lost).build()));

    refused(INTERNAL, () -> executionData(story)).contains(lost.getUri());
  }

  @Test
  void aDeckIsServedOnlyIfItExists() throws IOException {
    ByteString html = ByteString.copyFromUtf8("<p>deck</p>");
    String uri = blobs.store(html).await().indefinitely().getUri();
    Story story = stage.execution().begins().then(task("n0", SUCCEEDED).setDeckUri(uri));
    stage.record(
        story.then(task("none", SUCCEEDED)).then(task("lost", SUCCEEDED).setDeckUri(uri + "x")));

    assertThat(download(deckLink(story, "n0"))).isEqualTo(html);
    assertThat(
            download(
                get(nodeData(story).getFlyteUrls().getDeck()).getPreSignedUrls().getSignedUrl(0)))
        .isEqualTo(html);
    refused(NOT_FOUND, () -> deckLink(story, "none")).contains("no deck");
    refused(NOT_FOUND, () -> deckLink(story, "lost")).contains("no deck");
    refused(INVALID_ARGUMENT, () -> deckLink(story, "n9")).contains("n9");
  }

  private String deckLink(Story story, String node) {
    var request =
        CreateDownloadLinkRequest.newBuilder()
            .setArtifactType(ArtifactType.ARTIFACT_TYPE_DECK)
            .setNodeExecutionId(story.id(node));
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

  private static String url(Story story, String path) {
    return "flyte://v1/stories/development/" + story.id().getName() + "/" + path;
  }

  private GetDataResponse get(String url) {
    return client.dataProxy().getData(GetDataRequest.newBuilder().setFlyteUrl(url).build());
  }

  private WorkflowExecutionGetDataResponse executionData(Story story) {
    return client
        .admin()
        .getExecutionData(WorkflowExecutionGetDataRequest.newBuilder().setId(story.id()).build());
  }

  private NodeExecutionGetDataResponse nodeData(Story story) {
    return client
        .admin()
        .getNodeExecutionData(
            NodeExecutionGetDataRequest.newBuilder().setId(story.id("n0")).build());
  }
}
