package turboprop.admin.edge.access;

import com.google.protobuf.ListValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.admin.edge.access.TokenPolicy.RoleGrant;

/** Picks what admin keeps of all that a provider has said about a person. */
public final class PersonClaims {
  /** Proxies often refuse a header of over 8 KiB, and the claims travel in tokens and cookies. */
  static final int MAX_JSON_LENGTH = 3000;

  /** These describe the provider's token, and would be mistaken for a description of ours. */
  private static final Set<String> OF_THE_TOKEN =
      Set.of(
          "iss",
          "aud",
          "azp",
          "exp",
          "nbf",
          "iat",
          "jti",
          "nonce",
          "at_hash",
          "c_hash",
          "s_hash",
          "auth_time",
          "sid",
          "session_state",
          "typ",
          "token_use",
          "scope",
          "scp",
          "client_id",
          "cid");

  private static final List<String> PROFILE =
      List.of("sub", "name", "preferred_username", "given_name", "family_name", "email");

  private PersonClaims() {}

  /** Later sources win. If the claims are too long, only the profile and what gives a role stay. */
  public static TokenClaims of(TokenPolicy policy, List<TokenClaims> sources) {
    Struct.Builder merged = Struct.newBuilder();
    sources.forEach(source -> merged.putAllFields(source.all().getFieldsMap()));
    OF_THE_TOKEN.forEach(merged::removeFields);
    if (sources.stream().anyMatch(PersonClaims::doubtsEmail)) {
      merged.removeFields("email");
    }
    var all = new TokenClaims(merged.build());
    return all.json().length() <= MAX_JSON_LENGTH ? all : essentials(policy, all);
  }

  /** Cognito gives the flag as a text. */
  private static boolean doubtsEmail(TokenClaims claims) {
    Value verified = claims.all().getFieldsOrDefault("email_verified", Value.getDefaultInstance());
    return verified.hasBoolValue()
        ? !verified.getBoolValue()
        : verified.getStringValue().equals("false");
  }

  private static TokenClaims essentials(TokenPolicy policy, TokenClaims all) {
    Struct.Builder kept = Struct.newBuilder();
    Stream.concat(Stream.of(policy.rolesClaim()), policy.grants().stream().map(RoleGrant::claim))
        .distinct()
        .forEach(
            name -> {
              ListValue.Builder values = ListValue.newBuilder();
              all.texts(name).stream()
                  .filter(value -> policy.givesRole(name, value))
                  .forEach(value -> values.addValuesBuilder().setStringValue(value));
              kept.putFields(name, Value.newBuilder().setListValue(values).build());
            });
    return new TokenClaims(kept.putAllFields(all.only(PROFILE.stream()).getFieldsMap()).build());
  }
}
