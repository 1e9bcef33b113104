package turboprop.admin.edge.authserver;

import com.nimbusds.oauth2.sdk.util.URLUtils;
import java.util.List;
import java.util.Map;
import turboprop.admin.base.error.InvalidRequest;

/** The parameters of a form or a query. Unknown ones are ignored, since flytekit sends some. */
record OAuthForm(Map<String, List<String>> parameters) {
  static OAuthForm parse(String encoded) {
    Map<String, List<String>> parameters = URLUtils.parseParameters(encoded);
    if (parameters.values().stream().anyMatch(values -> values.size() > 1)) {
      throw new InvalidRequest("No parameter may be given twice");
    }
    return new OAuthForm(parameters);
  }

  /** Empty if it is not given. */
  String text(String name) {
    return parameters.getOrDefault(name, List.of("")).get(0);
  }
}
