package turboprop.gateway.core.task;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.InvalidProtocolBufferException;
import flyteidl.core.LiteralMap;
import java.util.List;
import turboprop.workflow.Protos;

/** Inputs on a command line. The input named {@code argument} is also the argument to fill in. */
public final class PlaceholdersFuzzer {
  private static final Attempt ATTEMPT = Samples.attempt("n0", Samples.launch());
  private static final AttemptPaths LAYOUT = AttemptPaths.of("/store", ATTEMPT);

  private PlaceholdersFuzzer() {}

  public static void fuzzerTestOneInput(byte[] data) {
    LiteralMap inputs;
    try {
      inputs = Protos.parse(LiteralMap.parser(), data);
    } catch (InvalidProtocolBufferException unreadable) {
      return;
    }
    String argument =
        inputs
            .getLiteralsOrDefault("argument", Samples.text(""))
            .getScalar()
            .getPrimitive()
            .getStringValue();
    try {
      assertThat(new Placeholders(List.of(argument, "{{.inputs.x}}")).fill(ATTEMPT, LAYOUT, inputs))
          .hasSize(2);
    } catch (AttemptFailure refused) {
      assertThat(refused.getMessage()).isNotBlank();
    }
  }
}
