package turboprop.cli.progress;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.Terminal;
import turboprop.cli.progress.ExecutionProgress.NodeProgress;

/** Draws the nodes as a tree. If they do not all fit, failed and running nodes come first. */
public final class ProgressTree {
  /** The heading, the count of nodes left out, and the tally. */
  private static final int OTHER_ROWS = 3;

  private static final Comparator<NodeProgress> PRIORITY =
      Comparator.<NodeProgress, DisplayState>comparing(node -> node.state)
          .thenComparing(node -> node.changed, Comparator.reverseOrder());

  private final List<String> lines = new ArrayList<>();
  private final Set<NodeProgress> shown = new HashSet<>();
  private final Terminal.Screen screen;
  private final Instant now;

  private ProgressTree(Terminal.Screen screen, Instant now) {
    this.screen = screen;
    this.now = now;
  }

  public static List<String> draw(
      String name, ExecutionProgress progress, Terminal.Screen screen, Instant now) {
    var tree = new ProgressTree(screen, now);
    Instant until = progress.hasEnded() ? progress.changed() : now;
    tree.add(
        cells(
            name,
            progress.launched(),
            DisplayText.of(progress.execution().getPhase()),
            DisplayText.roughly(Duration.between(progress.accepted(), until)),
            progress.execution().getReason()));
    tree.choose(progress, screen.rows() - OTHER_ROWS);
    tree.branches(progress.top, "");
    int hidden = progress.nodes.size() - tree.shown.size();
    if (hidden > 0) {
      tree.add("   and " + DisplayText.count(hidden, "more node"));
    }
    if (!progress.nodes.isEmpty()) {
      tree.add("Nodes: " + DisplayState.tally(progress.counts));
    }
    return tree.lines.subList(0, Math.min(tree.lines.size(), screen.rows()));
  }

  /** A node is shown with those of its ancestors that fit, from the top down. */
  private void choose(ExecutionProgress progress, int space) {
    for (NodeProgress node : progress.nodes.values().stream().sorted(PRIORITY).toList()) {
      if (shown.size() >= space) {
        return;
      }
      show(node, space);
    }
  }

  private void show(NodeProgress node, int space) {
    if (node.parent != null) {
      show(node.parent, space);
    }
    if (shown.size() < space) {
      shown.add(node);
    }
  }

  private void branches(List<NodeProgress> siblings, String indent) {
    List<NodeProgress> visible = siblings.stream().filter(shown::contains).toList();
    for (int i = 0; i < visible.size(); i++) {
      NodeProgress node = visible.get(i);
      boolean isLast = i == visible.size() - 1;
      String stem = indent + (isLast ? "└─ " : "├─ ");
      int space = screen.columns() - stem.length() - 2;
      if (space > 0) {
        String symbol = node.state.symbol(screen.coloured());
        lines.add(stem + symbol + " " + DisplayText.cut(describe(node), space));
      } else {
        add(stem);
      }
      branches(node.children, indent + (isLast ? "   " : "│  "));
    }
  }

  private String describe(NodeProgress node) {
    Instant until = node.state.hasEnded() ? node.changed : now;
    return cells(
        node.id,
        node.what,
        node.state == DisplayState.SKIPPED
            ? "skipped"
            : DisplayText.roughly(Duration.between(node.started, until)),
        node.attempt > 0 ? "attempt " + node.attempt : "",
        DisplayState.tally(node.elementCounts),
        node.note);
  }

  private void add(String line) {
    lines.add(DisplayText.cut(line, screen.columns()));
  }

  private static String cells(String... cells) {
    return Stream.of(cells)
        .map(DisplayText::plain)
        .filter(cell -> !cell.isEmpty())
        .collect(joining("  "));
  }
}
