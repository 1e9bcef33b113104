package turboprop.admin.api;

/** Who makes a call. The subject is empty when nobody is signed in. */
public record Caller(String subject) {
  public static final Caller ANONYMOUS = new Caller("");
}
