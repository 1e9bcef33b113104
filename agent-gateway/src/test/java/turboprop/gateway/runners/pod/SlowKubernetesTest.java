package turboprop.gateway.runners.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.runners.pod.namespace.Namespaces;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.runtime.config.Configuration;

/** An API server whose kubelets never answer, and informers that hear nothing. */
@Timeout(60)
class SlowKubernetesTest {
  private final CountDownLatch over = new CountDownLatch(1);
  private final ExecutorService handlers = Executors.newCachedThreadPool();
  private final RunnerLoop loop = new RunnerLoop("pod-runner");
  private final HttpServer server;
  private final KubernetesClient client;
  private final ApiServer api;

  SlowKubernetesTest() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(handlers);
    server.createContext(
        "/",
        exchange -> {
          if (exchange.getRequestURI().getPath().endsWith("/log")) {
            Uninterruptibles.awaitUninterruptibly(over);
          }
          byte[] pod = "{\"kind\": \"Pod\", \"apiVersion\": \"v1\"}".getBytes(UTF_8);
          exchange.sendResponseHeaders(200, pod.length);
          exchange.getResponseBody().write(pod);
          exchange.close();
        });
    server.start();
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.getAddress().getPort());
    config.setRequestTimeout(600_000);
    client = new KubernetesClientBuilder().withConfig(config).build();
    api = new ApiServer(client, loop);
  }

  @AfterEach
  void close() {
    over.countDown();
    loop.close();
    api.close();
    server.stop(0);
    handlers.shutdown();
  }

  @Test
  void theLogsOfALostNodeHoldUpNoOtherPod() {
    for (int i = 0; i < 110; i++) {
      api.logTail(new ResourceKey("ns", "lost-" + i), "main")
          .subscribe()
          .with(log -> {}, lost -> {});
    }
    assertThat(api.find(Pod.class, new ResourceKey("ns", "other")).await().indefinitely())
        .isPresent();
  }

  @Test
  void aNamespacesFirstPodHasTheDefaultTemplateThatCameWithIt(@TempDir Path folder) {
    var configuration =
        Configuration.parse(
            "test.yaml",
            "{plugins: {k8s: {default-pod-template-name: usual}}, cluster_resources: {templatePath: '%s'}}"
                .formatted(folder));
    var settings = PodSettings.read(configuration, TaskEnvironment.read(configuration), Map.of());
    PodTemplate usual =
        Manifests.parse(
            """
            metadata: {name: usual, namespace: p-d}
            template: {metadata: {}, spec: {serviceAccountName: from-template}}
            """,
            PodTemplate.class);
    var namespaces =
        new Namespaces(
            settings.templates(),
            (namespace, manifests, acceptedAt) -> Uni.createFrom().item(List.of(usual)),
            InstantSource.system());
    var cache = new ClusterCache(client, Optional.empty(), Map.of(), loop);
    try (var store = new FolderBlobStore(folder)) {
      var preparer =
          new PodPreparer(settings, Map.of(), "own", namespaces, api, cache, new TaskFiles(store));
      Pod pod = preparer.prepare(Manifests.attempt("{}")).await().indefinitely();
      assertThat(pod.getSpec().getServiceAccountName()).isEqualTo("from-template");
    }
  }
}
