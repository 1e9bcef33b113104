package turboprop.admin.read.execution;

import static java.nio.charset.StandardCharsets.UTF_8;

import flyteidl.admin.FlyteURLs;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.v1.Data;

/**
 * {@code flyte://v1/PROJECT/DOMAIN/EXECUTION[/NODE[/ATTEMPT]]/PART[/VARIABLE]}, which GetData
 * serves. Segments are percent-encoded.
 *
 * @param node empty for the execution itself
 * @param variable empty for all of them
 */
public record FlyteUrl(
    WorkflowExecutionIdentifier execution,
    String node,
    OptionalInt attempt,
    Part part,
    String variable) {
  private static final String PREFIX = "flyte://v1/";

  public enum Part {
    INPUTS("i"),
    OUTPUTS("o"),
    DECK("d");

    private final String letter;

    Part(String letter) {
      this.letter = letter;
    }

    static Optional<Part> of(String letter) {
      return Arrays.stream(values()).filter(part -> part.letter.equals(letter)).findFirst();
    }
  }

  static FlyteUrl of(WorkflowExecutionIdentifier id, Part part) {
    return new FlyteUrl(id, "", OptionalInt.empty(), part, "");
  }

  static FlyteUrl of(NodeExecutionIdentifier id, Part part) {
    return new FlyteUrl(id.getExecutionId(), id.getNodeId(), OptionalInt.empty(), part, "");
  }

  static FlyteUrl of(TaskExecutionIdentifier id, Part part) {
    NodeExecutionIdentifier node = id.getNodeExecutionId();
    return new FlyteUrl(
        node.getExecutionId(), node.getNodeId(), OptionalInt.of(id.getRetryAttempt()), part, "");
  }

  /** Where a node called "i" or "o" makes a URL ambiguous, it means the node. */
  public static FlyteUrl parse(String url) {
    List<String> segments = segments(url);
    WorkflowExecutionIdentifier execution =
        WorkflowExecutionIdentifier.newBuilder()
            .setProject(segments.get(0))
            .setDomain(segments.get(1))
            .setName(segments.get(2))
            .build();
    List<String> rest = segments.subList(3, segments.size());
    boolean hasAttempt = rest.size() > 2 && rest.get(1).matches("[0-9]{1,9}");
    boolean hasNode = rest.size() > 1 && Part.of(rest.get(1)).isPresent();
    int at = hasAttempt ? 2 : hasNode ? 1 : 0;
    Part part = Part.of(rest.get(at)).orElseThrow(() -> malformed(url));
    if (rest.size() > at + 2) {
      throw malformed(url);
    }
    String variable = rest.size() > at + 1 ? rest.get(at + 1) : "";
    if (part == Part.DECK && (at != 1 || !variable.isEmpty())) {
      throw new InvalidRequest(
          "Cannot read '%s': a deck belongs to a node, and has no attempt or variable"
              .formatted(url));
    }
    return new FlyteUrl(
        execution,
        at == 0 ? "" : rest.get(0),
        hasAttempt ? OptionalInt.of(Integer.parseInt(rest.get(1))) : OptionalInt.empty(),
        part,
        variable);
  }

  NodeExecutionIdentifier nodeId() {
    return NodeExecutionIdentifier.newBuilder().setExecutionId(execution).setNodeId(node).build();
  }

  /** Where a client finds this data: in its own object if it has one, and otherwise here. */
  String locate(Data data) {
    return data.hasBlob() ? data.getBlob().getUri() : toString();
  }

  /** The URLs of the inputs and outputs beside this one, and of the node's deck if it has one. */
  FlyteURLs siblings(String deckUri) {
    return FlyteURLs.newBuilder()
        .setInputs(new FlyteUrl(execution, node, attempt, Part.INPUTS, "").toString())
        .setOutputs(new FlyteUrl(execution, node, attempt, Part.OUTPUTS, "").toString())
        .setDeck(deckUri.isEmpty() ? "" : of(nodeId(), Part.DECK).toString())
        .build();
  }

  @Override
  public String toString() {
    List<String> segments =
        new ArrayList<>(
            List.of(execution.getProject(), execution.getDomain(), execution.getName(), node));
    attempt.ifPresent(number -> segments.add(Integer.toString(number)));
    segments.add(part.letter);
    segments.add(variable);
    return segments.stream()
        .filter(segment -> !segment.isEmpty())
        .map(segment -> URLEncoder.encode(segment, UTF_8).replace("+", "%20"))
        .collect(Collectors.joining("/", PREFIX, ""));
  }

  private static List<String> segments(String url) {
    if (!url.startsWith(PREFIX)) {
      throw malformed(url);
    }
    List<String> raw = List.of(url.substring(PREFIX.length()).split("/", 9));
    if (raw.size() < 4 || raw.contains("")) {
      throw malformed(url);
    }
    try {
      return raw.stream().map(s -> URLDecoder.decode(s.replace("+", "%2B"), UTF_8)).toList();
    } catch (IllegalArgumentException badEscape) {
      throw malformed(url);
    }
  }

  private static InvalidRequest malformed(String url) {
    return new InvalidRequest(
        "Cannot read '%s': it must be %sPROJECT/DOMAIN/EXECUTION[/NODE[/ATTEMPT]]/i|o|d[/VARIABLE]"
            .formatted(url, PREFIX));
  }
}
