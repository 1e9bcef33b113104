package turboprop.admin.base.listing;

import java.util.Locale;

/** The functions of the filter language, each as SQL over a column and a parameter. */
enum FilterOperator {
  EQ("%s = %s"),
  NE("%s <> %s"),
  GT("%s > %s"),
  GTE("%s >= %s"),
  LT("%s < %s"),
  LTE("%s <= %s"),
  CONTAINS("strpos(%s, %s) > 0"),
  NOT_LIKE("%s not like %s"),
  VALUE_IN("%s = any(%s)"),
  VALUE_NOT_IN("%s <> all(%s)");

  private final String template;

  FilterOperator(String template) {
    this.template = template;
  }

  String sql(String column, String parameter) {
    return template.formatted(column, parameter);
  }

  boolean takesList() {
    return this == VALUE_IN || this == VALUE_NOT_IN;
  }

  boolean takesFragment() {
    return this == CONTAINS || this == NOT_LIKE;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
