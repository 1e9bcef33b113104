package turboprop.gateway.core.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.protobuf.ByteString;
import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import flyteidl.core.Primitive;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.workflow.types.Literals;

class LiteralTextTest {
  private static String ofMsgpack(String hex) {
    return LiteralText.of(Literals.msgpack(ByteString.fromHex(hex)));
  }

  @Test
  void msgpackBecomesJsonUpToAHundredLevels() {
    assertThat(ofMsgpack("82a16192010201c0")).isEqualTo("{\"a\":[1,2],\"1\":null}");
    assertThat(ofMsgpack("91".repeat(100) + "01"))
        .isEqualTo("[".repeat(100) + "1" + "]".repeat(100));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ofMsgpack("91".repeat(101) + "01"))
        .withMessageContaining("deeper than 100");
  }

  @ParameterizedTest
  @CsvSource({
    "dd7ffffff0, not valid MessagePack",
    "df7ffffff0, not valid MessagePack",
    "db7ffffff0, not valid MessagePack",
    "c67ffffff0, not valid MessagePack",
    "c70cff000000007fffffffffffffff, not valid MessagePack",
    "8181010101, as a key"
  })
  void aFewBytesOfMsgpackCannotFillTheHeap(String hex, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ofMsgpack(hex))
        .withMessageContaining(cause);
  }

  @Test
  void aTimeOutOfRangeHasNoText() {
    var never =
        Primitive.newBuilder().setDatetime(Timestamp.newBuilder().setSeconds(Long.MAX_VALUE));
    var forever =
        Primitive.newBuilder()
            .setDuration(Duration.newBuilder().setSeconds(Long.MIN_VALUE).setNanos(-1));
    assertThatIllegalArgumentException().isThrownBy(() -> LiteralText.of(Samples.primitive(never)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LiteralText.of(Samples.primitive(forever)));
  }
}
