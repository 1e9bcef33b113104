package turboprop.admin.base.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class CallerTest {
  @Test
  void theCallerIsCurrentOnlyWhileItsMethodRuns() {
    var caller = new Caller(Identity.ANYBODY, "http://localhost");

    assertThat(caller.calls(Caller::current)).isSameAs(caller);
    assertThatThrownBy(Caller::current).hasMessageContaining("No RPC method");
  }
}
