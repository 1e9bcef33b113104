package turboprop.gateway.pod.spec;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptPaths;

/** The names, labels and annotations by which a gateway knows its pods. */
public final class PodMetadata {
  /** Keeps a pod's object, and so its result, until the gateway has recorded that result. */
  public static final String FINALIZER = "turboprop.io/result";

  public static final String CLUSTER = "turboprop.io/cluster";

  /** Tells apart installations that share a Kubernetes cluster and a cluster name. */
  public static final String INSTALLATION = "turboprop.io/installation";

  /** What a warm pod has in place of {@link #INSTALLATION}, since it belongs to no attempt. */
  public static final String WARM_INSTALLATION = "turboprop.io/warm-installation";

  public static final String WARM_POOL = "turboprop.io/warm-pool";

  public static final String EXECUTION = "turboprop.io/execution";
  public static final String ATTEMPT = "turboprop.io/attempt";
  public static final String KEEP_UNTIL = "turboprop.io/keep-until";

  /** The container that runs the task. kubectl shows its log by default. */
  public static final String PRIMARY = "kubectl.kubernetes.io/default-container";

  /** Whether the primary container's end is the task's end, whatever else is still running. */
  public static final String PRIMARY_DECIDES = "turboprop.io/primary-decides";

  /** Otherwise, the containers that must end, between commas. A webhook may add others. */
  public static final String AWAITED = "turboprop.io/awaited";

  /** What the names of the volumes for a task's secrets begin with. */
  public static final String SECRET_VOLUME = "turboprop-secret-";

  public static final String DOWNLOADER = "turboprop-download";
  public static final String UPLOADER = "turboprop-upload";

  private static final int LONGEST_NAME = 63;
  private static final int FINGERPRINT_CHARACTERS = 12;

  private PodMetadata() {}

  /** Ends in a fingerprint, since attempt names repeat across projects and after a deletion. */
  public static String podName(Attempt attempt) {
    String fingerprint = AttemptPaths.fingerprint(attempt).substring(0, FINGERPRINT_CHARACTERS);
    return plain(attempt.name(), LONGEST_NAME - FINGERPRINT_CHARACTERS - 1) + "-" + fingerprint;
  }

  public static String namespace(Attempt attempt) {
    return attempt.settings().getNamespace();
  }

  public static Optional<String> annotation(HasMetadata object, String key) {
    return Optional.ofNullable(object.getMetadata().getAnnotations()).map(all -> all.get(key));
  }

  /** Empty also if someone has edited the annotation into something that is not a time. */
  public static Optional<Instant> time(HasMetadata object, String key) {
    try {
      return annotation(object, key).map(Instant::parse);
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }

  public static String primary(Pod pod) {
    return annotation(pod, PRIMARY).orElseGet(() -> pod.getSpec().getContainers().get(0).getName());
  }

  /** Valid as a label's value, and as a container's or volume's name. */
  public static String plain(String text) {
    return plain(text, LONGEST_NAME);
  }

  private static String plain(String text, int longest) {
    String name =
        text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9-]+", "-").replaceFirst("^-+", "");
    name = name.substring(0, Math.min(name.length(), longest)).replaceFirst("-+$", "");
    return name.isEmpty() ? "x" : name;
  }
}
