package turboprop.admin.edge.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class GrpcMessageBufferTest {
  private static Buffer message(String text) {
    return Buffer.buffer().appendByte((byte) 0).appendInt(text.length()).appendString(text);
  }

  @Test
  void howeverItIsCutOnlyWholeMessagesArePassedOn() {
    Buffer all = message("first").appendBuffer(message("")).appendBuffer(message("the third"));
    for (int size = 1; size <= all.length(); size++) {
      var messages = new GrpcMessageBuffer();
      Buffer passed = Buffer.buffer();
      List<Integer> ends = new ArrayList<>();
      for (int at = 0; at < all.length(); at += size) {
        messages
            .add(all.getBuffer(at, Math.min(at + size, all.length())))
            .ifPresent(whole -> ends.add(passed.appendBuffer(whole).length()));
      }
      assertThat(ends).isSubsetOf(10, 15, all.length());
      assertThat(passed).isEqualTo(all);
    }
  }

  @Test
  void aLengthBeyondAnIntIsNeverComplete() {
    assertThat(new GrpcMessageBuffer().add(Buffer.buffer().appendByte((byte) 0).appendInt(-1)))
        .isEmpty();
  }
}
