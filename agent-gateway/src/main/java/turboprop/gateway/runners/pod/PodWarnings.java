package turboprop.gateway.runners.pod;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import turboprop.gateway.core.runner.RunnerLoop;

/**
 * Finds the latest warnings about pods that are slow to be set up. The API server scans all events
 * of a namespace for any request, so its pods share one. It runs on the loop.
 */
final class PodWarnings {
  private static final Duration USUAL_SET_UP = Duration.ofSeconds(4);
  private static final Duration INTERVAL = Duration.ofSeconds(10);

  private final ApiServer api;
  private final RunnerLoop loop;

  /** By namespace and the pod's uid. */
  private final Table<String, String, Consumer<Event>> listeners = HashBasedTable.create();

  private final Set<String> polled = new HashSet<>();

  PodWarnings(ApiServer api, RunnerLoop loop) {
    this.api = api;
    this.loop = loop;
  }

  Cancellable listen(Pod pod, Consumer<Event> listener) {
    String namespace = pod.getMetadata().getNamespace();
    String uid = pod.getMetadata().getUid();
    Cancellable wait =
        loop.after(
            USUAL_SET_UP,
            () -> {
              listeners.put(namespace, uid, listener);
              if (polled.add(namespace)) {
                poll(namespace);
              }
            });
    return () -> {
      wait.cancel();
      listeners.remove(namespace, uid);
    };
  }

  private void poll(String namespace) {
    if (!listeners.containsRow(namespace)) {
      polled.remove(namespace);
      return;
    }
    api.podWarnings(namespace)
        .onFailure()
        .recoverWithItem(List.of())
        .eventually(
            () -> {
              loop.after(INTERVAL, () -> poll(namespace));
            })
        .subscribe()
        .with(warnings -> tellListeners(namespace, warnings));
  }

  private void tellListeners(String namespace, List<Event> warnings) {
    Map<String, Event> latest = new HashMap<>();
    for (Event warning : warnings) {
      latest.merge(
          String.valueOf(warning.getInvolvedObject().getUid()), warning, PodWarnings::later);
    }
    latest.forEach(
        (uid, warning) -> {
          Consumer<Event> listener = listeners.get(namespace, uid);
          if (listener != null) {
            listener.accept(warning);
          }
        });
  }

  private static Event later(Event one, Event other) {
    return PodDiagnostics.time(one).compareTo(PodDiagnostics.time(other)) > 0 ? one : other;
  }
}
