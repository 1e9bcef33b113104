package turboprop.admin.read.execution;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import turboprop.admin.base.error.InvalidRequest;

/** A URL that is accepted means the same once it has been printed. */
public final class FlyteUrlFuzzer {

  private FlyteUrlFuzzer() {}

  public static void fuzzerTestOneInput(byte[] data) {
    FlyteUrl url;
    try {
      url = FlyteUrl.parse(new String(data, UTF_8));
    } catch (InvalidRequest refused) {
      return;
    }
    assertThat(FlyteUrl.parse(url.toString())).isEqualTo(url);
  }
}
