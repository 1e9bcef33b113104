package turboprop.admin.edge.browser;

import java.util.List;
import java.util.Optional;

/**
 * The OAuth client as which admin signs browsers in. Without a secret it is a public client.
 *
 * @param audience the audience to ask for, or empty
 */
public record BrowserClient(
    String id, Optional<String> secret, List<String> scopes, String audience) {
  @Override
  public String toString() {
    return id;
  }
}
