package turboprop.propeller.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import flyteidl.core.LiteralMap;
import java.lang.management.ManagementFactory;
import org.junit.jupiter.api.Test;
import turboprop.propeller.engine.handler.NodeHandlers;
import turboprop.propeller.sim.Tuning;
import turboprop.state.v1.RunState;
import turboprop.v1.Data;
import turboprop.v1.ExecutionRef;
import turboprop.workflow.types.Literals;

class BlobJobTest {
  private static final int LARGE = 8 << 20;

  @Test
  void aLargeValueIsNotSerializedOnThePartitionsThread() {
    LiteralMap values =
        LiteralMap.newBuilder().putLiterals("x", Literals.of("x".repeat(LARGE))).build();
    NodeRun run = new Execution(Tuning.DEFAULT, NodeHandlers::of).newRoot(RunState.newBuilder());
    BlobJob<Data> job =
        new BlobJob<>(
            ExecutionRef.getDefaultInstance(),
            run,
            store -> store.toData(values),
            (data, ctx) -> {});
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    assertThat(job.tryInline()).isEmpty();
    long withClassesLoaded = threads.getCurrentThreadAllocatedBytes();
    assertThat(job.tryInline()).isEmpty();
    assertThat(threads.getCurrentThreadAllocatedBytes() - withClassesLoaded).isLessThan(LARGE / 8);
  }
}
