package turboprop.admin.base.listing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.admin.Sort;
import turboprop.admin.base.error.InvalidRequest;

/** A filter, a sort key and a page token, one to a line. None of their text may reach the SQL. */
public final class FilterFuzzer {

  private FilterFuzzer() {}

  public static void fuzzerTestOneInput(byte[] data) {
    String[] lines = (new String(data, UTF_8) + "\n\n").split("\n", -1);
    Sort sort = Sort.newBuilder().setKey(lines[1]).build();
    try {
      var sql = ListSchemaTest.RUNS.query(lines[0], sort, 10, lines[2]).select("1");
      assertThat(sql.text()).doesNotContain("'", "\"", ";", "--", "/*");
      assertThat(sql.parameters().toString()).doesNotContain("\0");
    } catch (InvalidRequest refused) {
      assertThat(refused.getMessage()).isNotBlank();
    }
  }
}
