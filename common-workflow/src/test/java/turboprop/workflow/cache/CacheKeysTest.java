package turboprop.workflow.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.workflow.Samples.FLOAT;
import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.STRUCT;
import static turboprop.workflow.Samples.json;
import static turboprop.workflow.Samples.list;
import static turboprop.workflow.Samples.literals;
import static turboprop.workflow.Samples.task;

import com.google.protobuf.ByteString;
import flyteidl.core.CatalogMetadata;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypeAnnotation;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

class CacheKeysTest {
  private static final Literal ONE = Literals.of(1);
  private static final Literal TWO = Literals.of(2);
  private static final TaskTemplate TASK =
      task("add", Map.of("a", INT, "b", Types.listOf(STRUCT)), Map.of("o0", INT));
  private static final LiteralMap INPUTS = literals(Map.of("a", ONE, "b", list()));
  private static final CacheKey KEY = CacheKeys.of(TASK, "1", INPUTS);

  @Test
  void keysStayTheSameFromReleaseToRelease() {
    assertThat(KEY.digest())
        .isEqualTo("df93486295441c967ad5437840692255f9281292fd13781a871e1f297acff91a");
  }

  @Test
  void clientsSeeFlytesNames() {
    CatalogMetadata shown = KEY.metadata();
    assertThat(shown.getDatasetId().getName()).isEqualTo("flyte_task-add");
    assertThat(shown.getDatasetId().getVersion()).matches("1-\\w+-\\w+");
    assertThat(shown.getArtifactTag().getName()).startsWith("flyte_cached-");
    assertThat(CacheKey.from(shown)).isEqualTo(KEY);
  }

  @Test
  void codeSchemasAndMapOrderDoNotCount() {
    LiteralType withSchema =
        Types.listOf(STRUCT.toBuilder().setMetadata(json("title", "Row")).build());
    TaskTemplate.Builder rebuilt =
        task("add", Map.of("a", annotated("note"), "b", withSchema), Map.of("o0", INT)).toBuilder();
    rebuilt.getIdBuilder().setVersion("other");
    rebuilt.getContainerBuilder().setImage("other");
    assertThat(
            CacheKeys.of(
                rebuilt.build(),
                " 1 ",
                LiteralMap.newBuilder().putLiterals("a", ONE).putLiterals("b", list()).build()))
        .isEqualTo(KEY);
    assertThat(
            CacheKeys.of(
                TASK,
                "1",
                LiteralMap.newBuilder().putLiterals("b", list()).putLiterals("a", ONE).build()))
        .isEqualTo(KEY);
  }

  @Test
  void nameVersionInterfaceAndValuesCount() {
    assertThat(
            Stream.of(
                    KEY,
                    CacheKeys.of(TASK, "2", INPUTS),
                    CacheKeys.of(TASK, "1", literals(Map.of("a", TWO, "b", list()))),
                    CacheKeys.of(
                        TASK.toBuilder().setId(TASK.getId().toBuilder().setDomain("other")).build(),
                        "1",
                        INPUTS),
                    CacheKeys.of(
                        task(
                            "add",
                            Map.of("a", INT, "b", Types.listOf(STRUCT)),
                            Map.of("o0", FLOAT)),
                        "1",
                        INPUTS),
                    CacheKeys.of(
                        task(
                            "add",
                            Map.of("a", annotated("cache-key-metadata"), "b", Types.listOf(STRUCT)),
                            Map.of("o0", INT)),
                        "1",
                        INPUTS))
                .map(CacheKey::digest))
        .doesNotHaveDuplicates();
  }

  @Test
  void ignoredInputsAndHashedValuesDoNotCount() {
    TaskTemplate ignoring =
        TASK.toBuilder()
            .setMetadata(TaskMetadata.newBuilder().addCacheIgnoreInputVars("a"))
            .build();
    Function<Literal, CacheKey> keyOf =
        value ->
            CacheKeys.of(
                ignoring,
                "1",
                literals(Map.of("a", value, "b", list(value.toBuilder().setHash("same").build()))));
    assertThat(keyOf.apply(ONE))
        .isEqualTo(keyOf.apply(TWO))
        .isNotEqualTo(CacheKeys.of(ignoring, "1", INPUTS));
  }

  @Test
  void theOrderOfADictsEntriesDoesNotCountAtAnyDepth() {
    // {"a": 1, "b": [{"x": 1, "y": 2}]}, and then with both maps turned round.
    LiteralMap sorted = withDict("82a16101a1629182a17801a17902");
    LiteralMap turned = withDict("82a1629182a17902a17801a16101");
    LiteralMap swapped = withDict("82a1629182a17901a17802a16101");

    assertThat(CacheKeys.of(TASK, "1", turned))
        .isEqualTo(CacheKeys.of(TASK, "1", sorted))
        .isNotEqualTo(CacheKeys.of(TASK, "1", swapped));
    assertThat(CacheKeys.former(TASK, "1", sorted)).isEmpty();
    assertThat(CacheKeys.former(TASK, "1", turned).map(CacheKey::digest))
        .contains("4ed9a818ec2f277671c2d4ce2c221fd9944cd5cfba40d098c21ed30cf2219e18");
  }

  @Test
  void whatIsNotMsgpackOrTooDeepCountsAsItIs() {
    for (String document :
        new String[] {"", "c1", "dfffffffff", "82a162", "91".repeat(100_000) + "01"}) {
      assertThat(CacheKeys.former(TASK, "1", withDict(document))).isEmpty();
    }
  }

  private static LiteralMap withDict(String hex) {
    return literals(Map.of("a", ONE, "b", list(Literals.msgpack(ByteString.fromHex(hex)))));
  }

  private static LiteralType annotated(String annotation) {
    return INT.toBuilder()
        .setAnnotation(TypeAnnotation.newBuilder().setAnnotations(json(annotation, "x")))
        .build();
  }
}
