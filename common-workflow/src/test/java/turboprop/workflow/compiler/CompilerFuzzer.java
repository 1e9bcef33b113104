package turboprop.workflow.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.InvalidProtocolBufferException;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import turboprop.workflow.Protos;
import turboprop.workflow.Samples;
import turboprop.workflow.ValidationException;

/** A dynamic graph brings its own tasks and sub-workflows, so it reaches all of the compiler. */
public final class CompilerFuzzer {
  private static final Identifier ID = Samples.id(ResourceType.WORKFLOW, "fuzzed");

  private CompilerFuzzer() {}

  public static void fuzzerTestOneInput(byte[] data) {
    DynamicJobSpec spec;
    try {
      spec = Protos.parse(DynamicJobSpec.parser(), data);
    } catch (InvalidProtocolBufferException unreadable) {
      return;
    }
    try {
      var closure =
          WorkflowCompiler.compileDynamic(
              ID, spec, Graphs.TASKS.get(0), Graphs.PLANS, GraphLimits.DEFAULT);
      assertThat(closure.getPrimary().getTemplate().getId()).isEqualTo(ID);
    } catch (ValidationException refused) {
      assertThat(refused.problems()).isNotEmpty();
    }
  }
}
