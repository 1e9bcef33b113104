package turboprop.admin.edge.json;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.admin.ExecutionCreateRequest;
import turboprop.admin.base.error.InvalidRequest;

/** A REST body that is accepted can be written as JSON and read again. */
public final class JsonFuzzer {

  private JsonFuzzer() {}

  public static void fuzzerTestOneInput(byte[] data) {
    var request = ExecutionCreateRequest.newBuilder();
    try {
      JsonReader.merge(data, request);
    } catch (InvalidRequest refused) {
      return;
    }
    var again = ExecutionCreateRequest.newBuilder();
    JsonReader.merge(JsonWriter.write(request.build(), JsonWriter.Names.CAMEL_CASE), again);
    assertThat(again.getName()).isEqualTo(request.getName());
    assertThat(again.getInputs().getLiteralsMap().keySet())
        .isEqualTo(request.getInputs().getLiteralsMap().keySet());
  }
}
