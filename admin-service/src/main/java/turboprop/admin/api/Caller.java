package turboprop.admin.api;

/**
 * Who makes a call, and how they reached us.
 *
 * @param subject empty when nobody is signed in
 * @param origin the scheme, host and port under which the caller knows this API. Empty for a call
 *     from inside the service
 */
public record Caller(String subject, String origin) {
  /** The request header in which the HTTP layer, and never the client, states the origin. */
  public static final String ORIGIN_HEADER = "x-turboprop-origin";

  public static final Caller ANONYMOUS = new Caller("", "");
}
