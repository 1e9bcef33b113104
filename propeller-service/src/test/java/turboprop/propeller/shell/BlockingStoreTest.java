package turboprop.propeller.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.v1.BlobRef;
import turboprop.workflow.types.Literals;

class BlockingStoreTest {
  private final MeterRegistry meters = new SimpleMeterRegistry();
  @TempDir Path folder;

  @Test
  void executionsShareAPlanOnceItHasBeenRead() {
    BlockingStore store = store();
    CompiledWorkflowClosure.Builder closure = CompiledWorkflowClosure.newBuilder();
    closure.getPrimaryBuilder().getTemplateBuilder().getIdBuilder().setName("w");
    BlobRef ref = store.write(closure.build().toByteString());
    assertThat(store.cachedPlan(ref)).isEmpty();

    assertThat(store.plan(ref)).isSameAs(store.cachedPlan(ref).orElseThrow());
  }

  @Test
  void whatIsGoneForGoodIsToldFromAnOutage() {
    BlockingStore store = store();
    BlobRef garbage = store.write(ByteString.copyFromUtf8("\u007f is no protobuf"));
    assertThatThrownBy(() -> store.values(garbage)).isInstanceOf(EngineStore.Corrupt.class);
    assertThatThrownBy(() -> store.read(garbage.getUri() + ".gone"))
        .isInstanceOf(EngineStore.Missing.class);
    assertThatThrownBy(() -> store.read("s3://elsewhere/x"))
        .isInstanceOf(EngineStore.Missing.class);

    Uni<?> outage = Uni.createFrom().failure(new BlobStoreUnavailable("away", new IOException()));
    BlobStore away =
        (BlobStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {BlobStore.class},
                (proxy, method, arguments) -> method.getName().equals("root") ? "s3://b" : outage);
    assertThatThrownBy(() -> over(away).read("s3://b/x"))
        .isInstanceOf(EngineStore.Unavailable.class);
  }

  @Test
  void aValueLargerThanTheCacheIsNotParsedAgainForEachNode() {
    BlockingStore store = store();
    Literal large = Literals.of("x".repeat(2 << 20));
    BlobRef ref = store.write(LiteralMap.newBuilder().putLiterals("o", large).build());

    assertThat(store.values(ref)).isSameAs(store.values(ref));
  }

  private BlockingStore store() {
    return over(new FolderBlobStore(folder));
  }

  private BlockingStore over(BlobStore blobs) {
    return new BlockingStore(blobs, new Blobs(blobs), 1 << 20, meters);
  }
}
