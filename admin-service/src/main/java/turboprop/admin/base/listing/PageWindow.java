package turboprop.admin.base.listing;

import turboprop.admin.base.error.InvalidRequest;

/** The rows of one page. Its token is a decimal offset, because flytectl computes tokens itself. */
record PageWindow(long offset, int size) {
  private static final int MAX_SIZE = 10_000;

  static PageWindow of(int unsignedLimit, String token) {
    if (unsignedLimit == 0) {
      throw new InvalidRequest("Cannot list: limit must be above 0");
    }
    if (!token.matches("[0-9]{0,18}")) {
      throw new InvalidRequest(
          "Cannot list: token must be the number of rows to skip, got '%s'".formatted(token));
    }
    return new PageWindow(
        token.isEmpty() ? 0 : Long.parseLong(token),
        (int) Math.min(MAX_SIZE, Integer.toUnsignedLong(unsignedLimit)));
  }
}
