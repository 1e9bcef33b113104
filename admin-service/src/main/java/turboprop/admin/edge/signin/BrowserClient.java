package turboprop.admin.edge.signin;

import flyteidl.service.PublicClientAuthConfigResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.runtime.config.Section;

/** The OAuth client as which admin signs browsers in. Without a secret it is a public client. */
public record BrowserClient(String id, Optional<String> secret, List<String> scopes) {

  /** Whatever {@code openId} leaves out is taken from the command line's client. */
  static BrowserClient of(Section openId, PublicClientAuthConfigResponse commandLine) {
    List<String> scopes = openId.strings("scopes");
    return new BrowserClient(
        openId.string("clientId", commandLine.getClientId()),
        openId.value("clientSecretFile", BrowserClient::read),
        scopes.isEmpty() ? commandLine.getScopesList() : scopes);
  }

  String scope(String requiredScope) {
    return Stream.concat(Stream.of("openid", requiredScope), scopes.stream())
        .filter(scope -> !scope.isEmpty())
        .distinct()
        .collect(Collectors.joining(" "));
  }

  @Override
  public String toString() {
    return id;
  }

  private static String read(String file) {
    try {
      return Files.readString(Path.of(file)).strip();
    } catch (IOException e) {
      throw new IllegalArgumentException("must be a file that can be read, got '" + file + "'", e);
    }
  }
}
