package turboprop.admin;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Reads admin's source and not its classes, because the compiler copies SQL constants into their
 * users.
 */
class LayoutTest {
  /** An area may use only those before it. */
  private static final List<String> AREAS =
      List.of("base", "catalog", "store", "launch", "history", "read", "edge", "operate");

  /**
   * Who may name a table. Each is a prefix of a source file's path.
   *
   * @param owner reads and writes it
   * @param readers only read it, in statements that also need other tables
   */
  private record Access(String owner, List<String> readers) {
    Access(String owner, String... readers) {
      this(owner, List.of(readers));
    }
  }

  private static final Access STORE = new Access("store/");
  private static final Access REGISTRY = new Access("catalog/registry/");

  private static final Map<String, Access> TABLES =
      Map.ofEntries(
          entry("executions", new Access("store/Execution")),
          entry("execution_tags", STORE),
          entry("transitions", STORE),
          entry("node_executions", STORE),
          entry("task_executions", STORE),
          entry("map_elements", STORE),
          entry("deferred_transitions", STORE),
          entry("deleted_executions", STORE),
          entry("data_pointers", STORE),
          entry("cache_readers", STORE),
          entry(
              "cache_entries",
              new Access("history/cache/CacheTables", "store/ExecutionRetentionSql")),
          entry(
              "cache_claims",
              new Access("history/cache/CacheTables", "store/ExecutionProgressSql")),
          entry("signals", new Access("history/signal/SignalStore", "store/Execution")),
          entry(
              "set_aside_transitions",
              new Access("history/recording/", "history/cloudevent/HistoryLookup")),
          entry("notifications", new Access("history/notification/NoticeTable")),
          entry("outbox", new Access("base/outbox/")),
          entry("cluster_orders", new Access("launch/cluster/Clusters")),
          entry("projects", new Access("catalog/project/", "launch/launcher/LaunchContextReader")),
          entry(
              "attributes",
              new Access(
                  "catalog/attribute/AttributeStore", "launch/launcher/LaunchContextReader")),
          entry("tasks", REGISTRY),
          entry("workflows", REGISTRY),
          entry("launch_plans", REGISTRY),
          entry("named_entities", REGISTRY),
          entry("schedules", REGISTRY),
          entry("sign_ins", new Access("edge/authserver/SignInTable")),
          entry("signing_key", new Access("base/signing/")));

  private static final Set<String> HIBERNATE_TABLES =
      Set.of("tasks", "workflows", "launch_plans", "named_entities", "schedules", "signing_key");

  private static final Pattern AREA =
      Pattern.compile("import (?:static )?turboprop\\.admin\\.(\\w+)");
  private static final Pattern TABLE =
      Pattern.compile(
          "(?i)(insert\\s+into\\s+|update\\s+|delete\\s+from\\s+)?(?<![\\w.])admin\\.([a-z_]+|%|\")");
  private static final Pattern ENTITY = Pattern.compile("@Table\\(name = \"(\\w+)\"");
  private static final Pattern USES_HIBERNATE =
      Pattern.compile(
          "import (org\\.hibernate|jakarta\\.persistence|turboprop\\.admin\\.base\\.orm)");
  private static final Pattern USES_THE_POOL =
      Pattern.compile("import io\\.vertx\\.(mutiny\\.)?sqlclient");

  private static final Map<String, String> SOURCES = new TreeMap<>();

  @BeforeAll
  static void readSources() throws IOException {
    SOURCES.putAll(read(Path.of("src/main/java/turboprop/admin")));
    assertThat(SOURCES).containsKey("store/ExecutionTable.java");
  }

  @Test
  void theSourceKeepsToTheLayout() {
    assertThat(
            SOURCES.entrySet().stream()
                .flatMap(file -> problems(file.getKey(), file.getValue()).stream()))
        .isEmpty();
  }

  @Test
  void everyTableHasAnOwnerAndHibernatesHaveEntities() throws IOException {
    String migrations = String.join("", read(Path.of("src/main/resources/db/admin")).values());

    assertThat(found(Pattern.compile("create table admin\\.(\\w+)"), migrations))
        .containsExactlyInAnyOrderElementsOf(TABLES.keySet());
    assertThat(found(ENTITY, String.join("", SOURCES.values())))
        .containsExactlyInAnyOrderElementsOf(HIBERNATE_TABLES);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          launch/launcher/A | import turboprop.admin.history.cache.B; | uses the area history
          misc/A | class A {} | is in no area
          read/log/A | select id from admin.executions | names executions
          store/ExecutionA | select type from admin.tasks | names tasks
          store/ExecutionA | update admin.signals set value = null | writes signals
          read/log/A | select id from admin.%s | builds a table
          catalog/registry/A | import io.vertx.mutiny.sqlclient.Pool; | uses the pool
          catalog/project/A | import turboprop.admin.base.orm.HibernateSessions; | uses Hibernate
          """)
  void eachRuleFindsItsViolation(String path, String source, String problem) {
    assertThat(problems(path, source)).singleElement().asString().contains(problem);
  }

  private static List<String> problems(String path, String source) {
    List<String> problems = new ArrayList<>();
    int area = AREAS.indexOf(path.split("/", -1)[0]);
    if (area < 0) {
      problems.add("is in no area");
    }
    found(AREA, source)
        .filter(used -> AREAS.indexOf(used) > area)
        .forEach(used -> problems.add("uses the area " + used));
    for (var use = TABLE.matcher(source); use.find(); ) {
      String table = use.group(2);
      Access access = TABLES.get(table);
      if (table.length() == 1) {
        problems.add("builds a table's name from parts, which hides it from this test");
      } else if (access != null && !path.startsWith(access.owner())) {
        if (use.group(1) != null) {
          problems.add("writes " + table);
        } else if (access.readers().stream().noneMatch(path::startsWith)) {
          problems.add("names " + table);
        }
      }
    }
    boolean ownsEntities =
        TABLES.entrySet().stream()
            .filter(table -> HIBERNATE_TABLES.contains(table.getKey()))
            .anyMatch(table -> path.startsWith(table.getValue().owner()));
    if (ownsEntities && USES_THE_POOL.matcher(source).find()) {
      problems.add("uses the pool, but its package's tables are Hibernate's");
    }
    if (!ownsEntities && !path.startsWith("base/orm/") && USES_HIBERNATE.matcher(source).find()) {
      problems.add("uses Hibernate, but its package owns none of Hibernate's tables");
    }
    return problems.stream().map(problem -> path + " " + problem).toList();
  }

  private static Stream<String> found(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(match -> match.group(1));
  }

  private static Map<String, String> read(Path folder) throws IOException {
    Map<String, String> files = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        files.put(folder.relativize(file).toString(), Files.readString(file));
      }
    }
    return files;
  }
}
