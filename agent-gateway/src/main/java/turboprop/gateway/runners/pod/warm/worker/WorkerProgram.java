package turboprop.gateway.runners.pod.warm.worker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.function.Supplier;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Makes a task's container run the worker. The worker's code travels in a variable, so the image
 * needs only Python, and the pod needs no volume, init container or other object.
 *
 * @param store the protocol of the blob store's URIs, whose client the worker preloads
 */
public record WorkerProgram(String store, int concurrency) {
  public static final int PORT = 8791;

  private static final long USUAL_GRACE_SECONDS = 30;
  private static final String RESOURCES = "/turboprop/gateway/process/python/";

  private static final String MODULES =
      "additions descendants forkserver links linux log memory mounts plugins request stores supervisor"
          + " warm worker worker_attempt worker_launcher worker_server";

  private static final String BOOTSTRAP =
      """
      import base64, io, os, sys, tempfile, zipfile
      sys.path.insert(0, tempfile.mkdtemp(prefix="turboprop-"))
      code = base64.b64decode(os.environ.pop("_TURBOPROP_WORKER_CODE"))
      zipfile.ZipFile(io.BytesIO(code)).extractall(sys.path[0])
      import turboprop_worker
      turboprop_worker.main()
      """;

  private static final Supplier<String> CODE = Suppliers.memoize(WorkerProgram::archive);

  public static WorkerProgram of(String storeRoot, int concurrency) {
    int end = storeRoot.indexOf("://");
    return new WorkerProgram(end < 0 ? "file" : storeRoot.substring(0, end), concurrency);
  }

  /** The time between SIGTERM and SIGKILL for an attempt, which is the pod's own. */
  public static Duration grace(Pod pod) {
    return Duration.ofSeconds(
        requireNonNullElse(pod.getSpec().getTerminationGracePeriodSeconds(), USUAL_GRACE_SECONDS));
  }

  /** Changes the pod. The image's entry point still comes first, as it does for a task. */
  public void install(Pod pod, WorkerCredentials credentials) {
    JsonObject settings =
        new JsonObject()
            .put("port", PORT)
            .put("identity", credentials.workerIdentity())
            .put(
                "client",
                WorkerCredentials.certificatePem(credentials.access().getClientCertificate()))
            .put("store", store)
            .put("concurrency", concurrency)
            .put("grace_seconds", grace(pod).toSeconds());
    Container container = pod.getSpec().getContainers().get(0);
    container.setArgs(List.of("python3", "-I", "-c", BOOTSTRAP));
    container.setTerminationMessagePath("/dev/termination-log");
    container.getEnv().add(new EnvVar("_TURBOPROP_WORKER", settings.encode(), null));
    container.getEnv().add(new EnvVar("_TURBOPROP_WORKER_CODE", CODE.get(), null));
  }

  private static String archive() {
    var bytes = new ByteArrayOutputStream();
    try (var zip = new ZipOutputStream(bytes)) {
      for (String module : Splitter.on(' ').split(MODULES)) {
        String file = "turboprop_" + module + ".py";
        zip.putNextEntry(new ZipEntry(file));
        try (InputStream source =
            requireNonNull(WorkerProgram.class.getResourceAsStream(RESOURCES + file), file)) {
          source.transferTo(zip);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }
}
