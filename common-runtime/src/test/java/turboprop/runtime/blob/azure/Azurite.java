package turboprop.runtime.blob.azure;

import static com.google.protobuf.ByteString.copyFromUtf8;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import turboprop.runtime.blob.InstalledServer;
import turboprop.runtime.blob.azure.AzureUri.AccountHost;
import turboprop.runtime.blob.bucket.Bodies;

/** Microsoft's emulator, with one account. It checks keys, signatures and checksums. */
final class Azurite implements AutoCloseable {
  static final AccountHost HOST = new AccountHost("tests", AccountHost.PUBLIC_CLOUD);

  private final String key = Bodies.base64(copyFromUtf8(UUID.randomUUID().toString()));
  private final URI endpoint;
  private final InstalledServer server;

  /** It speaks TLS if the options name a certificate. */
  Azurite(Path folder, String... options) throws IOException, InterruptedException {
    String program = InstalledServer.install("install-azurite");
    int port = InstalledServer.freePort();
    String scheme = List.of(options).contains("--cert") ? "https" : "http";
    this.endpoint = URI.create("%s://127.0.0.1:%d/%s".formatted(scheme, port, HOST.account()));
    var command =
        Stream.concat(
            Stream.of(
                program,
                "--blobHost=127.0.0.1",
                "--blobPort=" + port,
                "--disableTelemetry",
                "--inMemoryPersistence",
                "--silent"),
            Stream.of(options));
    var accounts = Map.of("AZURITE_ACCOUNTS", HOST.account() + ":" + key);
    this.server = new InstalledServer(folder, command.toList(), accounts, endpoint);
  }

  AzureSettings newContainer() {
    AzureSettings settings = settings("c-" + UUID.randomUUID(), Optional.of(key));
    AzureClients.client(settings.own()).createBlobContainer(settings.container());
    return settings;
  }

  AzureSettings missingContainer() {
    return settings("missing", Optional.of(key));
  }

  AzureSettings settings(String container, Optional<String> accountKey) {
    var access = new AzureAccess(HOST, endpoint, accountKey);
    return new AzureSettings(container, access, access, 2);
  }

  Map<String, String> taskVariables() {
    return Map.of(
        "AZURE_STORAGE_CONNECTION_STRING",
        "DefaultEndpointsProtocol=http;AccountName=%s;AccountKey=%s;BlobEndpoint=%s"
            .formatted(HOST.account(), key, endpoint));
  }

  @Override
  public void close() {
    server.close();
  }
}
