package turboprop.admin.edge.oidc;

import flyteidl.service.OAuth2MetadataResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import turboprop.admin.edge.access.TokenClaims;

/** A provider's discovery document. It is read leniently, since providers leave out fields. */
public record ProviderDocument(TokenClaims fields) {
  private static final Pattern ENTRA_ID =
      Pattern.compile(".*/(\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12})/v2\\.0/?");
  private static final String GOOGLE = "accounts.google.com";

  public Optional<String> endpoint(String name) {
    return Optional.of(fields.text(name)).filter(url -> !url.isEmpty());
  }

  /** Whether the provider takes a client's secret in the form, and not in a header. */
  public boolean wantsSecretInForm() {
    List<String> methods = fields.texts("token_endpoint_auth_methods_supported");
    return methods.contains("client_secret_post") && !methods.contains("client_secret_basic");
  }

  /** The reply's fields have the same names as the document's. */
  public OAuth2MetadataResponse relayed() {
    var reply = OAuth2MetadataResponse.newBuilder();
    for (var field : OAuth2MetadataResponse.getDescriptor().getFields()) {
      String name = field.getName();
      reply.setField(field, field.isRepeated() ? fields.texts(name) : fields.text(name));
    }
    return reply.build();
  }

  /**
   * What the provider's tokens may have as {@code iss}. Entra ID gives an API tokens of version 1
   * unless it asks for version 2. All its tenants share their keys, so the tenant must be the same.
   */
  List<String> issuers() {
    String named = fields.text("issuer");
    List<String> issuers = new ArrayList<>(List.of(named));
    Matcher entraId = ENTRA_ID.matcher(named);
    if (entraId.matches()) {
      issuers.add("https://sts.windows.net/%s/".formatted(entraId.group(1)));
      issuers.add("https://sts.chinacloudapi.cn/%s/".formatted(entraId.group(1)));
    }
    if (named.equals("https://" + GOOGLE)) {
      issuers.add(GOOGLE);
    }
    return issuers;
  }
}
