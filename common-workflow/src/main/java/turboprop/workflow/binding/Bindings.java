package turboprop.workflow.binding;

import flyteidl.core.Alias;
import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import turboprop.workflow.types.Literals;

/** Resolves a node's bindings to its inputs. Values are passed on as they are, never converted. */
public final class Bindings {
  private Bindings() {}

  /** The outputs that the bindings read, by node id. */
  public static SortedMap<String, SortedSet<String>> mentions(List<Binding> bindings) {
    SortedMap<String, SortedSet<String>> mentions = new TreeMap<>();
    for (Promise promise : Promise.allIn(bindings)) {
      mentions.computeIfAbsent(promise.nodeId(), id -> new TreeSet<>()).add(promise.output());
    }
    return mentions;
  }

  /** A node's outputs under the names by which other nodes know them. */
  public static LiteralMap aliased(LiteralMap outputs, List<Alias> aliases) {
    return aliases.isEmpty()
        ? outputs
        : LiteralMap.newBuilder()
            .putAllLiterals(aliased(outputs.getLiteralsMap(), aliases))
            .build();
  }

  /** Renames all at once, so two aliases may swap names. */
  public static <T> Map<String, T> aliased(Map<String, T> outputs, List<Alias> aliases) {
    if (aliases.isEmpty()) {
      return outputs;
    }
    Map<String, T> renamed = new TreeMap<>(outputs);
    aliases.forEach(alias -> renamed.remove(alias.getVar()));
    for (Alias alias : aliases) {
      T value = outputs.get(alias.getVar());
      if (value != null) {
        renamed.put(alias.getAlias(), value);
      }
    }
    return renamed;
  }

  /**
   * The bound values. An offloaded value stays offloaded unless a path leads into it.
   *
   * @param opened the content of the offloaded values that {@link #unopened} asked for, by URI
   * @throws BindingException if an output, key or index does not exist
   */
  public static LiteralMap resolve(
      List<Binding> bindings,
      UpstreamOutputs upstream,
      Function<String, Optional<Literal>> opened) {
    var paths = new AttributePaths(opened);
    LiteralMap.Builder resolved = LiteralMap.newBuilder();
    for (Binding binding : bindings) {
      try {
        resolved.putLiterals(binding.getVar(), valueOf(binding.getBinding(), upstream, paths));
      } catch (BindingException e) {
        throw new BindingException(
            "Cannot bind '%s': %s".formatted(binding.getVar(), e.getMessage()), e);
      }
    }
    return resolved.build();
  }

  /**
   * The URIs of the offloaded values that {@link #resolve} would need and not find. One may hold
   * another, so read them and ask again until none is left.
   */
  public static SortedSet<String> unopened(
      List<Binding> bindings,
      UpstreamOutputs upstream,
      Function<String, Optional<Literal>> opened) {
    var paths = new AttributePaths(opened);
    var uris = new TreeSet<String>();
    for (Promise promise : Promise.allIn(bindings)) {
      if (!promise.path().isEmpty()) {
        output(promise, upstream)
            .flatMap(value -> paths.firstUnopened(value, promise.path()))
            .ifPresent(uris::add);
      }
    }
    return uris;
  }

  private static Literal valueOf(BindingData data, UpstreamOutputs upstream, AttributePaths paths) {
    return switch (data.getValueCase()) {
      case SCALAR -> Literals.of(data.getScalar());
      case OFFLOADED_METADATA ->
          Literal.newBuilder().setOffloadedMetadata(data.getOffloadedMetadata()).build();
      case PROMISE -> valueOf(Promise.of(data.getPromise()), upstream, paths);
      case COLLECTION ->
          Literals.list(
              data.getCollection().getBindingsList().stream()
                  .map(element -> valueOf(element, upstream, paths))
                  .toList());
      case MAP -> {
        Map<String, Literal> entries = new LinkedHashMap<>();
        data.getMap()
            .getBindingsMap()
            .forEach((key, value) -> entries.put(key, valueOf(value, upstream, paths)));
        yield Literals.map(entries);
      }
      case VALUE_NOT_SET -> throw new BindingException("the binding has no value");
    };
  }

  private static Literal valueOf(Promise promise, UpstreamOutputs upstream, AttributePaths paths) {
    Literal output = output(promise, upstream).orElse(null);
    if (output == null) {
      throw new BindingException(
          "node '%s' has no output '%s'".formatted(promise.nodeId(), promise.output()));
    }
    try {
      return paths.follow(output, promise.path());
    } catch (BindingException e) {
      throw new BindingException("in %s, %s".formatted(promise.describe(), e.getMessage()), e);
    }
  }

  private static Optional<Literal> output(Promise promise, UpstreamOutputs upstream) {
    return upstream
        .outputs(promise.nodeId())
        .map(outputs -> outputs.getLiteralsMap().get(promise.output()));
  }

  /** The outputs of the finished nodes of one graph, by the ids in its template. */
  @FunctionalInterface
  public interface UpstreamOutputs {
    /** Empty if the node has none. The start node's outputs are the graph's inputs. */
    Optional<LiteralMap> outputs(String nodeId);
  }
}
