package turboprop.runtime.blob.gcs;

import com.google.cloud.storage.BucketInfo;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import turboprop.runtime.blob.InstalledServer;

/** An emulator of Google Cloud Storage. It checks no credentials and no signature. */
final class FakeGcs implements AutoCloseable {
  final URI endpoint;
  private final InstalledServer server;

  FakeGcs(Path folder) throws IOException, InterruptedException {
    String program = InstalledServer.install("install-fake-gcs");
    int port = InstalledServer.freePort();
    this.endpoint = URI.create("http://127.0.0.1:" + port);
    var command =
        List.of(
            program,
            "-host=127.0.0.1",
            "-port=" + port,
            "-scheme=http",
            "-backend=memory",
            "-log-level=error",
            "-public-host=" + endpoint.getAuthority(),
            "-external-url=" + endpoint);
    this.server = new InstalledServer(folder, command, Map.of(), endpoint.resolve("/storage/v1/b"));
  }

  GcsSettings newBucket() {
    GcsSettings settings = TestAccount.settings(endpoint, "b-" + UUID.randomUUID());
    new GcsConnection(settings.own()).storage().create(BucketInfo.of(settings.bucket()));
    return settings;
  }

  @Override
  public void close() {
    server.close();
  }
}
