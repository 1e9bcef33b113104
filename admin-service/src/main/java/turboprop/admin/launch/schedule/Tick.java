package turboprop.admin.launch.schedule;

import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.ExecutionMetadata;
import flyteidl.core.Identifier;
import flyteidl.core.Literal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.HexFormat;
import turboprop.workflow.Times;

/** One nominal time of one launch plan's schedule. */
record Tick(Identifier plan, Instant time) {
  private static final long FNV_OFFSET = 0xcbf29ce484222325L;
  private static final long FNV_PRIME = 0x100000001b3L;

  /** Derived as in Flyte. A second launch of the tick finds the name taken and starts nothing. */
  String executionName() {
    String text =
        String.join(
            ":",
            plan.getProject(),
            plan.getDomain(),
            plan.getName(),
            plan.getVersion(),
            Long.toString(time.getEpochSecond()));
    long hash = FNV_OFFSET;
    for (byte next : text.getBytes(StandardCharsets.UTF_8)) {
      hash = (hash * FNV_PRIME) ^ Byte.toUnsignedLong(next);
    }
    return "f" + HexFormat.of().toHexDigits(Long.reverseBytes(hash)) + "000";
  }

  ExecutionCreateRequest request(String kickoffInput) {
    var request =
        ExecutionCreateRequest.newBuilder()
            .setProject(plan.getProject())
            .setDomain(plan.getDomain())
            .setName(executionName());
    request
        .getSpecBuilder()
        .setLaunchPlan(plan)
        .getMetadataBuilder()
        .setMode(ExecutionMetadata.ExecutionMode.SCHEDULED)
        .setScheduledAt(Times.timestamp(time));
    if (!kickoffInput.isEmpty()) {
      var kickoff = Literal.newBuilder();
      kickoff.getScalarBuilder().getPrimitiveBuilder().setDatetime(Times.timestamp(time));
      request.getInputsBuilder().putLiterals(kickoffInput, kickoff.build());
    }
    return request.build();
  }
}
