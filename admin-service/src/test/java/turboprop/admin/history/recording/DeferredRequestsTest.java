package turboprop.admin.history.recording;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.LaunchDriver.eventually;
import static turboprop.admin.launch.launcher.ParentNodes.node;
import static turboprop.admin.launch.launcher.ParentNodes.request;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import flyteidl.core.Identifier;
import flyteidl.core.LiteralMap;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.quarkus.test.junit.QuarkusTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.launch.launcher.LaunchDriver;
import turboprop.admin.launch.launcher.ParentNodes;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.HeartbeatSender;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.Stall;
import turboprop.v1.Transition;

@QuarkusTest
class DeferredRequestsTest {
  private static final LiteralMap INPUTS = LaunchDriver.text("large".repeat(10_000));

  private final AdminClient client;
  private final LaunchDriver driver;
  private final ParentNodes nodes;
  private final HeartbeatSender heartbeats;
  private final BlobStore store;
  private Identifier plan;
  private WorkflowExecutionIdentifier parent;

  DeferredRequestsTest(
      AdminClient client, LaunchDriver driver, HeartbeatSender heartbeats, BlobStore store) {
    this.client = client;
    this.driver = driver;
    this.nodes = new ParentNodes(driver);
    this.heartbeats = heartbeats;
    this.store = store;
  }

  @BeforeEach
  void launchAParent() {
    heartbeats.up("default");
    plan = driver.plan(client.newProject());
    parent = driver.launch(plan);
  }

  @Test
  void aChildWhoseInputsCannotBeStoredWaitsAloneAndSaysWhy() throws IOException {
    Path folder = askForUnwritableChild();

    assertThat(stall().getCause()).contains(folder.toString());
    driver.succeed(nodes.launched(parent, request("sibling", plan)));
    assertThat(nodes.answer(parent, "sibling").getPhase())
        .isEqualTo(WorkflowExecution.Phase.SUCCEEDED);

    Files.delete(folder);

    eventually(() -> driver.explain(parent).getStallsCount(), stalls -> stalls == 0);
    assertThat(
            driver
                .accepted(parent.toBuilder().setName("child").build())
                .getInputs()
                .getBlob()
                .getUri())
        .startsWith(folder.toString());
  }

  @Test
  void itsLaunchCanBeCalledOff() throws IOException {
    askForUnwritableChild();
    assertThat(stall().getService()).isEqualTo("admin");

    var abort = ChildAbortRequested.newBuilder().setRequester(node("child")).setName("child");
    driver.report(parent, Transition.newBuilder().setChildAbortRequested(abort));

    assertThat(nodes.answer(parent, "child").getError().getMessage()).contains("never launched");
    assertThat(driver.explain(parent).getStallsList()).isEmpty();
  }

  @Test
  void aRequestOfALaterReleaseIsKeptForIt() {
    var request = UnknownFieldSet.Field.newBuilder().addLengthDelimited(ByteString.EMPTY).build();
    var unknown = UnknownFieldSet.newBuilder().addField(99, request).build();
    driver.report(parent, Transition.newBuilder().setUnknownFields(unknown));

    assertThat(stall().getCause()).contains("newer Turboprop");
    driver.succeed(parent);
  }

  /** A dangling link in the place of its folder fails every write, as an outage does. */
  private Path askForUnwritableChild() throws IOException {
    Path folder =
        Path.of(store.root(), "metadata", parent.getProject(), parent.getDomain(), "child");
    Files.createDirectories(folder.getParent());
    Files.createSymbolicLink(folder, Path.of("nowhere"));
    var request = request("child", plan);
    var inputs = new Blobs(store).store(INPUTS.toByteString()).await().indefinitely();
    request.getInputsBuilder().setBlob(inputs);
    nodes.ask(parent, request);
    return folder;
  }

  private Stall stall() {
    return eventually(() -> driver.explain(parent).getStallsList(), found -> !found.isEmpty())
        .get(0);
  }
}
