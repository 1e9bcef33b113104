package turboprop.workflow.binding;

import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.OutputReference;
import flyteidl.core.PromiseAttribute;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import turboprop.workflow.ids.Ids;

/**
 * A reference to part of a node's output, with the protocol's two shorthands spelled out: an empty
 * node id is the start node, and {@code [3].x} is output {@code x} with a first step of 3.
 */
public record Promise(String nodeId, String output, List<PromiseAttribute> path) {
  private static final Pattern INDEXED = Pattern.compile("\\[(\\d{1,9})]\\.(.+)");

  public Promise {
    path = List.copyOf(path);
  }

  public static Promise of(OutputReference reference) {
    String nodeId = reference.getNodeId().isEmpty() ? Ids.START_NODE : reference.getNodeId();
    Matcher indexed = INDEXED.matcher(reference.getVar());
    if (!indexed.matches()) {
      return new Promise(nodeId, reference.getVar(), reference.getAttrPathList());
    }
    List<PromiseAttribute> path = new ArrayList<>();
    path.add(PromiseAttribute.newBuilder().setIntValue(Integer.parseInt(indexed.group(1))).build());
    path.addAll(reference.getAttrPathList());
    return new Promise(nodeId, indexed.group(2), path);
  }

  /** Every promise in the bindings, however deep in lists and maps. */
  public static List<Promise> allIn(List<Binding> bindings) {
    List<Promise> promises = new ArrayList<>();
    bindings.forEach(binding -> collect(binding.getBinding(), promises));
    return promises;
  }

  private static void collect(BindingData data, List<Promise> promises) {
    if (data.hasPromise()) {
      promises.add(of(data.getPromise()));
    }
    data.getCollection().getBindingsList().forEach(element -> collect(element, promises));
    data.getMap().getBindingsMap().values().forEach(value -> collect(value, promises));
  }

  /** As a user would write it: {@code n0.o0['key'][2]}. */
  public String describe() {
    return nodeId
        + "."
        + output
        + path.stream().map(Promise::describe).collect(Collectors.joining());
  }

  static String describe(PromiseAttribute step) {
    return step.hasIntValue()
        ? "[" + step.getIntValue() + "]"
        : "['" + step.getStringValue() + "']";
  }
}
