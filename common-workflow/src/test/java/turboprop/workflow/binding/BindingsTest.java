package turboprop.workflow.binding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.STRUCT;
import static turboprop.workflow.Samples.alias;
import static turboprop.workflow.Samples.bind;
import static turboprop.workflow.Samples.collection;
import static turboprop.workflow.Samples.constant;
import static turboprop.workflow.Samples.json;
import static turboprop.workflow.Samples.list;
import static turboprop.workflow.Samples.literals;
import static turboprop.workflow.Samples.offloaded;
import static turboprop.workflow.Samples.promise;

import com.google.protobuf.ByteString;
import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.Scalar;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import turboprop.workflow.binding.Bindings.UpstreamOutputs;
import turboprop.workflow.ids.Ids;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

class BindingsTest {
  private static final Literal ONE = Literals.of(1);
  private static final Literal TWO = Literals.of(2);

  /** {"n": 7, "l": [1, {"x": 1.5}], 3: "three", "z": null} */
  private static final Literal DATACLASS =
      msgpack("84" + "a16e07" + "a16c920181a178cb3ff8000000000000" + "03a57468726565" + "a17ac0");

  private static final LiteralMap OUTPUTS =
      literals(
          Map.of(
              "list", list(ONE, TWO),
              "nested", Literals.union(Literals.map(Map.of("k", list(DATACLASS))), STRUCT),
              "dataclass", DATACLASS,
              "generic",
                  Literals.of(Scalar.newBuilder().setGeneric(json("l", List.of(1, "s"))).build()),
              "big", offloaded("outer", Types.listOf(INT))));

  private static final UpstreamOutputs UPSTREAM =
      id ->
          Optional.ofNullable(
              Map.of("n0", OUTPUTS, Ids.START_NODE, literals(Map.of("x", TWO))).get(id));

  static Stream<Arguments> resolved() {
    return Stream.of(
        arguments(promise("", "x"), TWO),
        arguments(collection(constant(ONE), promise("start-node", "x")), list(ONE, TWO)),
        arguments(promise("n0", "[1].list"), TWO),
        arguments(promise("n0", "list", 0), ONE),
        arguments(promise("n0", "nested", "k", 0, "n"), Literals.of(7)),
        arguments(promise("n0", "dataclass", "l", 1, "x"), Literals.of(1.5)),
        arguments(
            promise("n0", "dataclass", "l"),
            list(msgpack("01"), msgpack("81a178cb3ff8000000000000"))),
        arguments(promise("n0", "dataclass", 3), Literals.of("three")),
        arguments(promise("n0", "dataclass", "z"), msgpack("c0")),
        arguments(promise("n0", "generic", "l"), list(Literals.of(1.0), Literals.of("s"))),
        arguments(promise("n0", "big"), OUTPUTS.getLiteralsOrThrow("big")));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("resolved")
  void resolves(BindingData data, Literal expected) {
    assertThat(Bindings.resolve(List.of(bind("a", data)), UPSTREAM, uri -> Optional.empty()))
        .isEqualTo(literals(Map.of("a", expected)));
  }

  static Stream<Arguments> unresolved() {
    return Stream.of(
        arguments(promise("n9", "o0"), "node 'n9' has no output 'o0'"),
        arguments(promise("n0", "list", 2), "in n0.list[2], there is no [2] in a list of length 2"),
        arguments(
            promise("n0", "list", -1), "in n0.list[-1], there is no [-1] in a list of length 2"),
        arguments(
            promise("n0", "list", 0, "x"),
            "in n0.list[0]['x'], there is no ['x'] in a value of type integer"),
        arguments(
            promise("n0", "dataclass", "l", 2),
            "in n0.dataclass['l'][2], there is no [2] in the struct"),
        arguments(
            promise("n0", "generic", "q"), "in n0.generic['q'], there is no ['q'] in the struct"),
        arguments(
            promise("n0", "big", 0),
            "in n0.big[0], the value offloaded to outer could not be opened"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("unresolved")
  void saysWhatIsMissing(BindingData data, String why) {
    assertThatThrownBy(
            () -> Bindings.resolve(List.of(bind("a", data)), UPSTREAM, uri -> Optional.empty()))
        .isInstanceOf(BindingException.class)
        .hasMessage("Cannot bind 'a': " + why);
  }

  @Test
  void asksForOffloadedValuesLayerByLayer() {
    List<Binding> bindings = List.of(bind("a", promise("n0", "big", 0, 1)));
    Map<String, Literal> files = new HashMap<>();
    Function<String, Optional<Literal>> opened = uri -> Optional.ofNullable(files.get(uri));
    assertThat(Bindings.unopened(List.of(bind("a", promise("n0", "big"))), UPSTREAM, opened))
        .isEmpty();
    assertThat(Bindings.unopened(bindings, UPSTREAM, opened)).containsExactly("outer");
    files.put("outer", list(offloaded("inner", INT)));
    assertThat(Bindings.unopened(bindings, UPSTREAM, opened)).containsExactly("inner");
    files.put("inner", list(ONE, TWO));
    assertThat(Bindings.unopened(bindings, UPSTREAM, opened)).isEmpty();
    assertThat(Bindings.resolve(bindings, UPSTREAM, opened)).isEqualTo(literals(Map.of("a", TWO)));
  }

  @Test
  void anOffloadedValueThatPointsAtItselfFails() {
    List<Binding> bindings = List.of(bind("a", promise("n0", "big", 0)));
    Function<String, Optional<Literal>> opened = uri -> Optional.of(offloaded(uri, INT));
    assertThat(Bindings.unopened(bindings, UPSTREAM, opened)).isEmpty();
    assertThatThrownBy(() -> Bindings.resolve(bindings, UPSTREAM, opened))
        .isInstanceOf(BindingException.class);
  }

  @Test
  void damagedMsgpackIsOnlyEverABindingFailure() {
    int refused = 0;
    for (int seed = 0; seed < 5_000; seed++) {
      var random = new Random(seed);
      byte[] bytes = DATACLASS.getScalar().getBinary().getValue().toByteArray();
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      LiteralMap outputs =
          literals(
              Map.of(
                  "o",
                  Literals.msgpack(
                      ByteString.copyFrom(bytes, 0, bytes.length - random.nextInt(12)))));
      try {
        assertThat(
                Bindings.resolve(
                        List.of(bind("a", promise("n0", "o", "l"))),
                        id -> Optional.of(outputs),
                        uri -> Optional.empty())
                    .getLiteralsMap())
            .containsOnlyKeys("a");
      } catch (BindingException e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(1, 4_999);
  }

  @Test
  void listsTheOutputsThatBindingsRead() {
    List<Binding> bindings =
        List.of(
            bind("a", collection(promise("n0", "[1].b"), promise("", "x"))),
            bind("b", promise("n0", "a", "k")));
    assertThat(Bindings.mentions(bindings))
        .isEqualTo(Map.of("n0", Set.of("a", "b"), "start-node", Set.of("x")));
  }

  @Test
  void aliasesMaySwapNames() {
    assertThat(
            Bindings.aliased(
                literals(Map.of("a", ONE, "b", TWO)), List.of(alias("a", "b"), alias("b", "a"))))
        .isEqualTo(literals(Map.of("a", TWO, "b", ONE)));
  }

  @Test
  void aMsgpackListThatWouldFillTheHeapIsRefusedBeforeItIsRead() {
    LiteralMap outputs = literals(Map.of("o", msgpack("81a16cdd7fffffff")));
    assertThatThrownBy(
            () ->
                Bindings.resolve(
                    List.of(bind("a", promise("n0", "o", "l"))),
                    id -> Optional.of(outputs),
                    uri -> Optional.empty()))
        .hasMessageContaining("the list has 2147483647 elements");
  }

  private static Literal msgpack(String hex) {
    return Literals.msgpack(ByteString.copyFrom(HexFormat.of().parseHex(hex)));
  }
}
