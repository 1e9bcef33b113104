package turboprop.sandbox.check;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;
import turboprop.cli.CommandException;
import turboprop.runtime.config.ConfigReview;
import turboprop.runtime.config.ConfigText;

/**
 * The values with which Turboprop's chart replaces an installation. Every key that is not ignored
 * goes under {@code config}, or into a file for a Secret. A placeholder stands for what Flyte
 * lacks.
 */
final class ChartValues {
  private static final String SECRET = "turboprop-config";
  private static final String TEMPLATE_PATH = "cluster_resources.templatePath";
  private static final Pattern KIND = Pattern.compile("(?m)^kind: *[\"']?(\\w+)");
  private static final Pattern GROUP = Pattern.compile("(?m)^apiVersion: *[\"']?([\\w.-]+)/");

  /** The chart gives the gateway its rights to these by itself. */
  private static final String USUAL_KINDS =
      "Namespace|ServiceAccount|ResourceQuota|LimitRange|ConfigMap|PodTemplate|NetworkPolicy";

  private final ObjectMapper json = new ObjectMapper();
  private final ObjectNode values = json.createObjectNode();
  private final Set<String> steps = new LinkedHashSet<>();
  private final Map<String, Object> secret;
  private final FlyteRelease release;

  /** Only the keys that are not from a Secret. */
  private final SettingValues settings;

  ChartValues(ConfigReview review, FlyteRelease release) {
    this.release = release;
    SettingValues all = SettingValues.of(review);
    settings =
        new SettingValues(
            all.keys().stream().filter(key -> !MountedFiles.isFromSecret(key.source())).toList());
    secret = PrivateSettings.secret(review.settings());
    ObjectNode config = json.valueToTree(PrivateSettings.open(review.settings()));
    Omissions.flyteDefaults(all, release).forEach((key, value) -> set(config, key, value));

    addServers();
    addStorage(all);
    boolean signsIn = all.is("server.security.useAuth", "true");
    addSignIn(signsIn, all);
    addClusters();
    addTasks(config);
    List<String> texts = new ArrayList<>(leaves(config));
    texts.addAll(leaves(json.valueToTree(secret)));
    var services = new ServiceValues(release, texts, steps);
    for (String service : List.of("admin", "propeller", "gateway")) {
      List<String> folders = new ArrayList<>();
      if (signsIn && service.equals("admin")) {
        folders.add(settings.last("secrets.secrets-prefix").orElse("/etc/secrets"));
      }
      Optional.of(services.of(service, folders))
          .filter(own -> !own.isEmpty())
          .ifPresent(own -> values.set(service, own));
    }
    if (!secret.isEmpty()) {
      set(values, "secretConfig.secret", SECRET);
    }
    values.set("config", config);
  }

  /** Never replaces a file, which may have been edited since. */
  void write(Path valuesFile, @Nullable Path secretsFile) {
    String header =
        steps(secretsFile).stream()
            .reduce("# Before you install:\n", (text, step) -> text + "# - " + step + ".\n");
    Stream.of(Optional.of(valuesFile), Optional.ofNullable(secretsFile))
        .flatMap(Optional::stream)
        .filter(Files::exists)
        .findFirst()
        .ifPresent(
            file -> {
              throw new CommandException("Cannot write " + file + ": it exists already");
            });
    create(valuesFile, "rw-r--r--", header + yaml(json.convertValue(values, Object.class)));
    if (secretsFile != null && !secret.isEmpty()) {
      create(secretsFile, "rw-------", yaml(secret));
    }
  }

  /** What the operator still has to do. */
  List<String> steps(@Nullable Path secretsFile) {
    List<String> all = new ArrayList<>(steps);
    if (!secret.isEmpty()) {
      all.add(
          secretsFile == null
              ? "Some settings are secret, and are left out. Write them with --write-secrets"
              : "Store the secret settings: kubectl create secret generic %s --from-file=config.yaml=%s"
                  .formatted(SECRET, secretsFile));
    }
    return all;
  }

  private void addServers() {
    set(values, "image.prefix", "registry.example.com/turboprop");
    values.withObject("/kafka").withArrayProperty("bootstrapServers").add("kafka.example.com:9092");
    steps.add("Replace the examples in image.prefix and kafka.bootstrapServers");
    // A host on loopback is a proxy in Flyte's own pod.
    Optional<String> host = database("host").filter(name -> !name.matches("localhost|127\\..*"));
    set(values, "database.host", host.orElse("postgres.example.com"));
    if (host.isEmpty()) {
      steps.add("Replace the example in database.host");
    }
    database("port")
        .filter(port -> port.matches("[1-9]\\d{0,4}"))
        .ifPresent(port -> values.withObject("/database").put("port", Integer.parseInt(port)));
    set(values, "database.password.secret", "turboprop-database");
    database("options")
        .map(Pattern.compile("sslmode=(disable|require|verify-ca|verify-full)")::matcher)
        .filter(Matcher::find)
        .ifPresent(mode -> set(values, "database.tls.mode", mode.group(1)));
    steps.add(
        "Create the database turboprop and its user turboprop on database.host, and the Secret"
            + " turboprop-database with the key password");
  }

  private Optional<String> database(String key) {
    return settings.last("database.postgres." + key).or(() -> settings.last("database." + key));
  }

  /** The settings under {@code config} or in the Secret beat these. */
  private void addStorage(SettingValues all) {
    set(values, "storage.bucket", settings.last("storage.container").orElse("my-bucket"));
    Optional<String> account = settings.last("storage.stow.config.account");
    if (settings.is("storage.stow.kind", "google")) {
      set(values, "storage.kind", "google");
    } else if (settings.is("storage.stow.kind", "azure") && account.isPresent()) {
      set(values, "storage.kind", "azure");
      set(values, "storage.account", account.get());
    }
    if (!all.has("storage.container")) {
      steps.add("Replace the example in storage.bucket");
    }
  }

  private void addSignIn(boolean signsIn, SettingValues all) {
    if (!signsIn) {
      values.withObject("/auth").put("allowAnonymous", true);
      steps.add(
          "Sign-in is off, as it is in Flyte, so whoever reaches admin can run code. Keep"
              + " auth.allowAnonymous only if you mean that");
      return;
    }
    String provider =
        settings.last("auth.userAuth.openId.baseUrl").orElse("https://login.example.com");
    if (all.is("auth.appAuth.authServerType", "external") || Omissions.impliesExternalServer(all)) {
      set(
          values,
          "auth.issuer",
          settings.last("auth.appAuth.externalAuthServer.baseUrl").orElse(provider));
    } else {
      set(values, "auth.provider.url", provider);
      set(
          values,
          "auth.provider.clientId",
          settings.last("auth.userAuth.openId.clientId").orElse("my-client"));
    }
    set(values, "api.publicUrl", "https://turboprop.example.com");
    values.withObject("/auth").withArrayProperty("grants");
    steps.add("Replace the example in api.publicUrl, and register its /callback with the provider");
    steps.add("Give people their roles in auth.grants");
  }

  private void addClusters() {
    List<String> names = settings.words("clusters.clusterConfigs.name");
    if (!names.isEmpty()) {
      set(values, "cluster.name", names.get(0));
      names.forEach(values.withArray("/controlPlane/clusters")::add);
      steps.add("Install a release in each of controlPlane.clusters, with its own cluster.name");
    }
  }

  /** The chart mounts the templates in a folder of its own. */
  private void addTasks(ObjectNode config) {
    settings
        .last("propeller.limit-namespace")
        .filter(name -> !name.equals("all"))
        .ifPresent(name -> set(values, "tasks.namespace", name));
    for (JsonNode section : matching(config, "cluster_resources")) {
      ((ObjectNode) section)
          .properties()
          .removeIf(it -> it.getKey().equalsIgnoreCase("templatePath"));
    }
    if (settings.has("plugins.k8s.default-env-vars.FLYTE_PLATFORM_URL")) {
      steps.add("Remove FLYTE_PLATFORM_URL from default-env-vars, or eager tasks call Flyte");
    }
    Optional<String> folder = settings.last(TEMPLATE_PATH);
    if (folder.isPresent() && release.containers().isEmpty()) {
      steps.add("Put Flyte's cluster resource templates in tasks.templates");
    }
    folder.map(release::templates).orElse(Map.of()).forEach(this::addTemplate);
    release.missing().forEach(name -> steps.add("Add what the %s holds".formatted(name)));
  }

  private void addTemplate(String name, ConfigText template) {
    List<String> kinds = KIND.matcher(template.yaml()).results().map(it -> it.group(1)).toList();
    if (MountedFiles.isFromSecret(template.source()) || kinds.contains("Secret")) {
      steps.add("The template %s is left out, since it may hold a secret".formatted(template));
      return;
    }
    values.withObject("/tasks/templates").put(name, template.yaml());
    if (kinds.contains("Namespace")) {
      values.withObject("/tasks").put("createNamespaces", false);
    }
    for (String manifest : template.yaml().split("(?m)^---", -1)) {
      KIND.matcher(manifest)
          .results()
          .map(found -> found.group(1))
          .filter(kind -> !kind.matches(USUAL_KINDS))
          .forEach(kind -> allow(manifest, kind));
    }
  }

  /** To bind or make a role with rights that it lacks, the gateway needs a verb of its own. */
  private void allow(String manifest, String kind) {
    ObjectNode rule = json.createObjectNode();
    rule.putArray("apiGroups")
        .add(GROUP.matcher(manifest).results().map(it -> it.group(1)).findFirst().orElse(""));
    String name = kind.toLowerCase(Locale.ROOT);
    rule.putArray("resources").add(name.replaceFirst("y$", "ie").replaceFirst("s$", "se") + "s");
    rule.putArray("verbs").add("get").add("create").add("patch");
    var rules = values.withArray("/tasks/extraRules");
    if (rules.valueStream().noneMatch(rule::equals)) {
      rules.add(rule);
    }
    steps.add(
        "Review tasks.extraRules. To apply a Role or RoleBinding, the gateway also needs the rights"
            + " that it grants");
  }

  private static List<JsonNode> matching(ObjectNode section, String name) {
    return section.properties().stream()
        .filter(entry -> entry.getKey().equalsIgnoreCase(name) && entry.getValue().isObject())
        .map(Map.Entry::getValue)
        .toList();
  }

  private static List<String> leaves(JsonNode tree) {
    return tree.isValueNode()
        ? List.of(tree.asText())
        : tree.valueStream().flatMap(child -> leaves(child).stream()).toList();
  }

  private static void set(ObjectNode tree, String path, String text) {
    ObjectNode section = tree;
    List<String> names = List.of(path.split("\\."));
    for (String name : names.subList(0, names.size() - 1)) {
      section = section.get(name) instanceof ObjectNode found ? found : section.putObject(name);
    }
    section.put(names.get(names.size() - 1), text);
  }

  private static String yaml(Object tree) {
    var options = new DumperOptions();
    options.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
    options.setSplitLines(false);
    return new Yaml(options).dump(tree);
  }

  private static void create(Path file, String mode, String text) {
    try {
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode)));
      Files.writeString(file, text);
    } catch (FileAlreadyExistsException e) {
      throw new CommandException("Cannot write " + file + ": it exists already");
    } catch (IOException e) {
      throw new CommandException("Cannot write " + file + ": " + e);
    }
  }
}
