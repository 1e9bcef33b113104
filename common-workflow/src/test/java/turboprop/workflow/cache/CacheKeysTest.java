package turboprop.workflow.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.workflow.Samples.FLOAT;
import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.STRUCT;
import static turboprop.workflow.Samples.json;
import static turboprop.workflow.Samples.list;
import static turboprop.workflow.Samples.literals;
import static turboprop.workflow.Samples.task;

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

  private static LiteralType annotated(String annotation) {
    return INT.toBuilder()
        .setAnnotation(TypeAnnotation.newBuilder().setAnnotations(json(annotation, "x")))
        .build();
  }
}
