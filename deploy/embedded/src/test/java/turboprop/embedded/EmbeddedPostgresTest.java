package turboprop.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedPostgresTest {
  @TempDir Path temporary;

  @Test
  void keepsItsDataAndPortWhateverTheLastRunLeftBehind() throws IOException, SQLException {
    Path folder = temporary.resolve("it's a \"$folder\"");
    int port;
    try (var leftOver = EmbeddedPostgres.start(folder)) {
      port = leftOver.port();
      query(leftOver, "select 'kept' as word into notes; select 1");
      assertThat(query(leftOver, "show fsync")).isEqualTo("on");
      assertThat(query(leftOver, "show listen_addresses")).isEqualTo("127.0.0.1");
      assertThatThrownBy(() -> DriverManager.getConnection(leftOver.jdbcUrl(), "turboprop", "no"))
          .hasMessageContaining("password authentication failed");
      try (var successor = EmbeddedPostgres.start(folder)) {
        assertThat(successor.port()).isEqualTo(port);
        assertThat(query(successor, "select word from notes")).isEqualTo("kept");
      }
    }
    assertThat(Loopback.isFree(port)).isTrue();

    Files.writeString(folder.resolve("data/postmaster.pid"), ProcessHandle.current().pid() + "\n");
    try (var afterReboot = EmbeddedPostgres.start(folder)) {
      assertThat(query(afterReboot, "select word from notes")).isEqualTo("kept");
    }
  }

  @Test
  void namesPlatformsAsTheArchivesDo() {
    assertThat(PostgresBinaries.platform("Linux", "amd64")).isEqualTo("linux-x86_64");
    assertThat(PostgresBinaries.platform("Linux", "aarch64")).isEqualTo("linux-arm_64");
    assertThat(PostgresBinaries.platform("Mac OS X", "x86_64")).isEqualTo("darwin-x86_64");
    assertThat(PostgresBinaries.platform("Mac OS X", "aarch64")).isEqualTo("darwin-x86_64");
  }

  /** The first value of the last statement's result. */
  private static String query(EmbeddedPostgres server, String sql) throws SQLException {
    try (var connection =
            DriverManager.getConnection(server.jdbcUrl(), server.user(), server.password());
        var statement = connection.createStatement()) {
      if (!statement.execute(sql)) {
        statement.getMoreResults();
      }
      try (var rows = statement.getResultSet()) {
        assertThat(rows.next()).isTrue();
        return rows.getString(1);
      }
    }
  }
}
