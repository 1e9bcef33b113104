package turboprop.cli.output;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Text in aligned columns, one line to a row. */
public final class TextTable {
  private static final int GAP = 2;

  private final List<List<String>> rows = new ArrayList<>();

  /** Cells may hold untrusted text, so their control characters are removed. */
  public TextTable row(String... cells) {
    rows.add(
        Arrays.stream(cells)
            .map(DisplayText::plain)
            .map(cell -> cell.isEmpty() ? "-" : cell)
            .toList());
    return this;
  }

  @Override
  public String toString() {
    int[] widths = IntStream.range(0, rows.get(0).size()).map(this::width).toArray();
    return rows.stream().map(row -> line(row, widths)).collect(joining("\n"));
  }

  private int width(int column) {
    return rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0) + GAP;
  }

  private static String line(List<String> row, int[] widths) {
    return IntStream.range(0, row.size())
        .mapToObj(column -> row.get(column) + " ".repeat(widths[column] - row.get(column).length()))
        .collect(joining())
        .stripTrailing();
  }
}
