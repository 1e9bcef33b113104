package turboprop.admin.edge.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Timestamp;
import com.google.protobuf.Value;
import com.google.protobuf.util.JsonFormat;
import flyteidl.admin.Execution;
import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.LaunchPlan;
import flyteidl.admin.TaskExecution;
import flyteidl.admin.Workflow;
import flyteidl.core.Literal;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import turboprop.admin.base.api.MessageParser;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.edge.json.JsonWriter.Names;
import turboprop.v1.Transition;

class JsonTest {
  private static final List<Message> PROTOTYPES =
      List.of(
          Workflow.getDefaultInstance(),
          LaunchPlan.getDefaultInstance(),
          Execution.getDefaultInstance(),
          TaskExecution.getDefaultInstance(),
          Literal.getDefaultInstance(),
          Transition.getDefaultInstance());

  private final Random random = new Random(8);

  @ParameterizedTest
  @EnumSource
  void itAgreesWithProtobufsOwnMappingBothWays(Names names) throws InvalidProtocolBufferException {
    for (int i = 0; i < 600; i++) {
      Message prototype = PROTOTYPES.get(i % PROTOTYPES.size());
      Message message = fill(prototype.newBuilderForType(), 8);
      String ours = new String(JsonWriter.write(message, names), UTF_8);
      Message.Builder readByThem = prototype.newBuilderForType();
      JsonFormat.parser().merge(ours, readByThem);

      assertThat(readByThem.build()).isEqualTo(message);
      assertThat(read(prototype, ours)).isEqualTo(message);
      assertThat(read(prototype, JsonFormat.printer().print(message))).isEqualTo(message);
    }
  }

  @Test
  void itNestsExactlyAsDeepAsTheBinaryParser() {
    Literal literal = Literal.getDefaultInstance();
    for (int depth = 0; depth < MessageParser.MAX_REQUEST_DEPTH; depth += 2) {
      literal = inList(literal);
    }
    Literal deeper = inList(literal);

    assertThat(read(literal, write(literal)).toByteString()).isEqualTo(literal.toByteString());
    assertThat(MessageParser.parseRequest(literal, literal.toByteArray())).isNotNull();
    assertThatThrownBy(() -> read(deeper, write(deeper))).hasMessageContaining("more than 480");
    assertThatThrownBy(() -> MessageParser.parseRequest(deeper, deeper.toByteArray()))
        .isInstanceOf(InvalidRequest.class);
  }

  @Test
  void whatJsonCannotHoldIsStillWritten() {
    var literal = Literal.newBuilder();
    literal
        .getScalarBuilder()
        .getGenericBuilder()
        .putFields("nan", Value.newBuilder().setNumberValue(Double.NaN).build())
        .putFields("whole", Value.newBuilder().setNumberValue(3).build());
    var transition = Transition.newBuilder();
    transition.getOccurredAtBuilder().setSeconds(Long.MAX_VALUE);
    transition.getExecutionChangedBuilder().setPhaseValue(99);

    assertThat(write(literal.build())).contains("{\"nan\":\"NaN\",\"whole\":3}");
    assertThat(write(transition.build())).contains("\"occurred_at\":null", "\"phase\":99");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          []                                              | the body must be an object
          {} {}                                           | goes on after its end
          {'name': 1}                                     | not JSON at line 1
          {"name": "a", "name": "b"}                      | Duplicate field 'name'
          {"name": 1}                                     | /name must be a string
          {"name": "\\ud800"}                             | half a surrogate pair
          {"nom": 1}                                      | /nom is not a field of flyteidl.admin.ExecutionCreateRequest
          {"spec": {"max_parallelism": 2147483648}}       | /spec/max_parallelism must be an integer of 32 bits
          {"spec": {"max_parallelism": 1e999999999}}      | must be an integer
          {"spec": {"max_parallelism": 1.5}}              | must be an integer
          {"spec": {"max_parallelism": {}}}               | must be an integer
          {"spec": {"tags": "a"}}                         | /spec/tags must be an array
          {"spec": {"tags": ["a", null]}}                 | /spec/tags/1 must be a string
          {"spec": {"tags": [                             | not JSON
          {"spec": {"metadata": {"mode": "FAST"}}}        | must be one of MANUAL
          {"spec": {"metadata": {"scheduled_at": "now"}}} | must be a time
          {"spec": {"disable_all": true, "notifications": {}}} | cannot be set together with disable_all
          {"inputs": {"literals": {"a": {"scalar": {"binary": {"value": "?"}}}}}} | must be base64
          {"inputs": {"literals": {"a": {"scalar": {"generic": {"b": 1e999}}}}}}  | must be a number
          """)
  void aRefusalNamesThePlaceAndTheCause(String json, String cause) {
    assertThatThrownBy(() -> read(ExecutionCreateRequest.getDefaultInstance(), json))
        .isInstanceOf(InvalidRequest.class)
        .hasMessageContaining(cause);
  }

  private static Literal inList(Literal item) {
    var list = Literal.newBuilder();
    list.getCollectionBuilder().addLiterals(item);
    return list.build();
  }

  private static String write(Message message) {
    return new String(JsonWriter.write(message, Names.SNAKE_CASE), UTF_8);
  }

  private static Message read(Message prototype, String json) {
    Message.Builder builder = prototype.newBuilderForType();
    JsonReader.merge(json.getBytes(UTF_8), builder);
    return builder.build();
  }

  private Message fill(Message.Builder builder, int depth) {
    if (builder instanceof Timestamp.Builder time) {
      return time.setSeconds(random.nextInt()).setNanos(random.nextInt(1_000_000_000)).build();
    }
    if (builder instanceof Duration.Builder duration) {
      return duration.setSeconds(-random.nextInt(3)).setNanos(-random.nextInt(3) * 1000).build();
    }
    if (builder instanceof Value.Builder value) {
      value.setNullValueValue(0);
    }
    boolean isEntry = builder.getDescriptorForType().getOptions().getMapEntry();
    for (FieldDescriptor field : builder.getDescriptorForType().getFields()) {
      if (isEntry
          || (depth > 0 && random.nextInt(3) > 0 && !field.getName().equals("launch_conditions"))) {
        Object value = anyValue(builder, field, depth);
        if (field.isRepeated()) {
          builder.addRepeatedField(field, value);
        } else {
          builder.setField(field, value);
        }
      }
    }
    return builder.build();
  }

  private Object anyValue(Message.Builder owner, FieldDescriptor field, int depth) {
    return switch (field.getJavaType()) {
      case INT -> (Object) random.nextInt();
      case LONG -> (Object) random.nextLong();
      case FLOAT -> (Object) random.nextFloat();
      case DOUBLE -> (Object) (random.nextInt(1000) / 4.0 * Math.pow(10, random.nextInt(30) - 5));
      case BOOLEAN -> (Object) random.nextBoolean();
      case STRING -> "é\n\"\\😀" + random.nextInt();
      case BYTE_STRING -> ByteString.copyFromUtf8("?>~ÿ".repeat(random.nextInt(40)));
      case ENUM ->
          field
              .getEnumType()
              .getValues()
              .get(random.nextInt(field.getEnumType().getValues().size()));
      case MESSAGE -> fill(owner.newBuilderForField(field), depth - 1);
    };
  }
}
