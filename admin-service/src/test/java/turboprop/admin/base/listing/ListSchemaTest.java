package turboprop.admin.base.listing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import flyteidl.admin.ExecutionState;
import flyteidl.admin.Sort;
import flyteidl.core.WorkflowExecution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.admin.base.error.InvalidRequest;

class ListSchemaTest {
  private static final Sort UNSORTED = Sort.getDefaultInstance();
  static final ListSchema RUNS =
      ListSchema.of(
              "run",
              "runs r",
              Fields.of()
                  .text("name", "r.name")
                  .number("tries", "r.tries")
                  .timestamp("at", "r.at")
                  .seconds("duration", "r.seconds")
                  .enumName("phase", "r.phase", WorkflowExecution.Phase.getDescriptor())
                  .enumNumber("state", "r.state", ExecutionState.getDescriptor()),
              "r.a, r.b")
          .guarded(
              "tag",
              "exists (select from tags g where g.run = r.a and %s)",
              Fields.of().text("key", "g.key").text("state", "g.state"));

  @Test
  void valuesBecomeParametersAndTermsOfOnePrefixShareItsCondition() {
    var sql =
        RUNS.query(
                "eq(tag.key,'; drop)+ne(name,x)+eq(tag.state,%s?)",
                Sort.newBuilder().setKey("at").build(), 10, "20")
            .where("r.project = ?", "p")
            .select("r.name");

    assertThat(sql.text())
        .isEqualTo(
            "select r.name from runs r"
                + " where (r.name <> $2::text)"
                + " and (exists (select from tags g where g.run = r.a and g.key = $1::text and g.state = $3::text))"
                + " and (r.project = $4)"
                + " order by r.at desc, r.a desc, r.b desc limit $5 offset $6");
    assertThat(sql.parameters()).containsExactly("'; drop", "x", "%s?", "p", 11L, 20L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      eq(name,a,b+c;d(e))                    | a,b+c;d(e)
      eq(run.tries, -3)                      | -3
      eq(duration,90)                        | 90.0
      eq(duration,1h30m0.5s)                 | 5400.5
      eq(phase,RUNNING)                      | RUNNING
      eq(phase,2)                            | RUNNING
      eq(state,EXECUTION_ARCHIVED)           | 1
      eq(at,2025-01-31)                      | 2025-01-31T00:00Z
      eq(at,2025-01-31 12:30:00)             | 2025-01-31T12:30Z
      eq(at,2025-01-31T12:30:01.5+02:00)     | 2025-01-31T12:30:01.500+02:00
      """)
  void aValueTakesTheTypeOfItsField(String filter, String parameter) {
    assertThat(RUNS.query(filter, UNSORTED, 1, "").select("1").parameters().get(0))
        .hasToString(parameter);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      name                  | expected operator(field,value)
      eq(name,a)+           | expected operator(field,value)
      like(name,a)          | the operators are [eq, ne,
      eq(colour,red)        | the fields are [at, duration,
      eq(task.name,a)       | the prefixes are [run, tag]
      eq(tries,many)        | tries must be a whole number
      value_in(tries,1;)    | tries must be a whole number
      eq(duration,1x)       | duration must be seconds
      eq(at,yesterday)      | at must be a time
      eq(phase,DONE)        | phase must be one of [UNDEFINED,
      contains(tries,1)     | tries is not text
      not_like(name,a\\)    | middle of an escape
      """)
  void aWrongFilterIsRefusedWithWhatWouldBeRight(String filter, String reason) {
    assertThatThrownBy(() -> RUNS.query(filter, UNSORTED, 1, ""))
        .isInstanceOf(InvalidRequest.class)
        .hasMessageContaining(reason);
  }

  @Test
  void wrongPagingAndSortingAreRefused() {
    assertThatThrownBy(() -> RUNS.query("", UNSORTED, 0, "")).hasMessageContaining("limit");
    assertThatThrownBy(() -> RUNS.query("", UNSORTED, 1, "-1")).hasMessageContaining("token");
    assertThatThrownBy(() -> RUNS.query("", Sort.newBuilder().setKey("tag.key").build(), 1, ""))
        .hasMessageContaining("Cannot sort by");
    assertThatThrownBy(() -> RUNS.query("eq(name,a)+".repeat(64) + "eq(name,a)", UNSORTED, 1, ""))
        .hasMessageContaining("64 terms");
  }

  @Test
  void theLargestLimitIsCutToOnePage() {
    assertThat(RUNS.query("", UNSORTED, -1, "").select("1").parameters())
        .containsExactly(10_001L, 0L);
  }

  @Test
  void onlyTheListedEntitysFieldCountsAsFilteredOn() {
    assertThat(RUNS.query("eq(run.state,1)", UNSORTED, 1, "").filtersOn("state")).isTrue();
    assertThat(RUNS.query("eq(tag.state,1)+eq(name,state)", UNSORTED, 1, "").filtersOn("state"))
        .isFalse();
  }
}
