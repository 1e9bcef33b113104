package turboprop.gateway.pod.spec;

import flyteidl.core.Secret;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Secrets that the gateway holds itself, and writes into a pod's variables. A task gets only those
 * that the operator has named for its project and domain, so no request can reach another variable
 * or file of the gateway.
 */
public final class GlobalSecrets {
  private static final String KEY = "turboprop.pods.globalSecrets";

  /** By {@code GROUP/KEY}. */
  private final Map<String, DomainScopes> grants = new TreeMap<>();

  private final Map<String, String> environment;
  private final String variablePrefix;
  private final String folder;

  private GlobalSecrets(Configuration configuration, Map<String, String> environment) {
    this.environment = environment;
    Section sources = configuration.section("secrets");
    variablePrefix = sources.string("env-prefix", "FLYTE_SECRET_");
    folder = sources.string("secrets-prefix", "/etc/secrets");
    for (Section entry : configuration.root().sections(KEY)) {
      grants.put(
          entry.requiredString("group") + "/" + entry.requiredString("key"),
          DomainScopes.read(entry, "for"));
      if (entry.strings("for").isEmpty()) {
        throw entry.invalid("for", "must list who gets the secret, as PROJECT/DOMAIN");
      }
    }
  }

  /** The values are taken from these variables. */
  public static GlobalSecrets read(Configuration configuration, Map<String, String> environment) {
    return new GlobalSecrets(configuration, environment);
  }

  /** For each secret's variable, the file that holds the value if that variable is not set. */
  public Map<String, String> files() {
    Map<String, String> files = new TreeMap<>();
    grants.keySet().forEach(name -> files.put(variable(name), folder + "/" + name));
    return files;
  }

  /** Gives back the requests that are not for a global secret. */
  List<Secret> provide(PodSpec spec, WorkflowExecutionIdentifier execution, List<Secret> secrets) {
    List<Secret> others = new ArrayList<>();
    for (Secret secret : secrets) {
      Optional<String> value =
          Optional.ofNullable(grants.get(name(secret)))
              .filter(scopes -> scopes.covers(execution))
              .filter(scopes -> secret.getMountRequirement() != Secret.MountType.FILE)
              .map(scopes -> environment.get(variable(name(secret))));
      value.ifPresentOrElse(text -> set(spec, secret, text), () -> others.add(secret));
    }
    return others;
  }

  /** For a request that {@link #provide} gave back, where there is no other manager. */
  IllegalArgumentException refusal(Secret secret) {
    String name = name(secret);
    String cause;
    if (secret.getMountRequirement() == Secret.MountType.FILE) {
      cause = "is requested as a FILE, and global secrets are variables";
    } else if (grants.containsKey(name) && !environment.containsKey(variable(name))) {
      cause =
          "has no value: the gateway has neither the variable %s nor the file %s/%s"
              .formatted(variable(name), folder, name);
    } else {
      cause = "is not listed for this project and domain in " + KEY;
    }
    return new IllegalArgumentException("the global secret '%.300s' %s".formatted(name, cause));
  }

  /** The kubelet expands {@code $(NAME)} and {@code $$}, so dollar signs are doubled. */
  private static void set(PodSpec spec, Secret secret, String value) {
    for (String name : SecretMounts.variables(secret)) {
      SecretPaths.setEverywhere(spec, new EnvVar(name, value.replace("$", "$$"), null));
    }
  }

  private String variable(String name) {
    return variablePrefix + name.replace('/', '_').toUpperCase(Locale.ROOT);
  }

  private static String name(Secret secret) {
    return secret.getGroup() + "/" + secret.getKey();
  }
}
