package turboprop.admin.base.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.StringValue;
import com.google.rpc.Code;
import io.vertx.pgclient.PgException;
import java.io.IOException;
import java.net.ConnectException;
import java.sql.SQLException;
import java.util.Base64;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.runtime.blob.BlobStoreUnavailable;

class ErrorStatusesTest {
  @Test
  void aRefusalKeepsItsCodeEvenWhenWrapped() {
    assertThat(codeOf(new CompletionException(new NotFound("gone")))).isEqualTo(Code.NOT_FOUND);
    assertThat(codeOf(new FailedPrecondition("over"))).isEqualTo(Code.FAILED_PRECONDITION);
    assertThat(codeOf(new ResourceExhausted("large"))).isEqualTo(Code.RESOURCE_EXHAUSTED);
  }

  @Test
  void anOutageIsUnavailableAndABugIsInternal() {
    assertThat(codeOf(new SQLException("shutting down", "57P01"))).isEqualTo(Code.UNAVAILABLE);
    assertThat(codeOf(new ConnectException("refused"))).isEqualTo(Code.UNAVAILABLE);
    assertThat(codeOf(new PgException("shutting down", "FATAL", "57P01", "")))
        .isEqualTo(Code.UNAVAILABLE);
    assertThat(codeOf(new BlobStoreUnavailable("full", new IOException())))
        .isEqualTo(Code.UNAVAILABLE);
    assertThat(codeOf(new PgException("syntax", "ERROR", "42601", ""))).isEqualTo(Code.INTERNAL);
    assertThat(codeOf(new IllegalStateException())).isEqualTo(Code.INTERNAL);
  }

  @Test
  void aLongMessageIsCutBetweenCharacters() {
    assertThat(ErrorStatuses.of("Test", new InvalidRequest("€".repeat(50_000))).getMessage())
        .isEqualTo("€".repeat(722) + "... (49278 more characters)");
  }

  @Test
  void aLongMessageWithDetailsFitsTheHeadersTwice() {
    var detail = StringValue.of("d".repeat(690));
    var status = ErrorStatuses.of("Test", new FailedPrecondition("m".repeat(50_000), detail));

    assertThat(status.getDetailsCount()).isOne();
    assertThat(
            status.getMessage().length() + Base64.getEncoder().encode(status.toByteArray()).length)
        .isBetween(6000, 7000);
  }

  private static Code codeOf(Throwable failure) {
    return Code.forNumber(ErrorStatuses.of("Test", failure).getCode());
  }
}
