package turboprop.embedded;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;

/**
 * A PostgreSQL server that flushes every commit, listens on loopback only and wants a generated
 * password. It runs in a session of its own, so Ctrl-C in a terminal does not take it from under
 * its clients, and it stops when this JVM ends, even by {@code kill -9}.
 */
public final class EmbeddedPostgres implements EmbeddedServer {
  private static final String USER = "turboprop";
  private static final String DATABASE = "postgres";
  private static final String LOCK = "postmaster.pid";
  private static final String WAIT = "--timeout=180";

  private final PostgresPrograms programs;
  private final Path data;
  private final int port;
  private final String password;
  private final Process watchdog;
  private Optional<ProcessHandle> server = Optional.empty();
  private Optional<HeldPort> heldPort = Optional.empty();

  private EmbeddedPostgres(PostgresPrograms programs, Path data, int port, String password)
      throws IOException {
    this.programs = programs;
    this.data = data;
    this.port = port;
    this.password = password;
    this.watchdog = programs.runAfterExit("pg_ctl", stopArguments(data));
  }

  /**
   * Starts on the data in {@code folder}, which is created if need be, and returns once clients can
   * connect. A server that still runs on that data is stopped first. The port is the one that this
   * folder had last time, if it is free.
   */
  public static EmbeddedPostgres start(Path folder) {
    try {
      Path home = Files.createDirectories(folder).toRealPath();
      Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwx------"));
      var programs = PostgresPrograms.workingIn(home);
      Path data = home.resolve("data");
      Path passwordFile = home.resolve("password");
      if (!Files.exists(data)) {
        initialise(programs, data, passwordFile);
      }
      stop(programs, data);
      int port = Loopback.rememberedPort(home.resolve("port"));
      var server = new EmbeddedPostgres(programs, data, port, Files.readString(passwordFile));
      try {
        server.launch();
      } catch (IOException e) {
        server.close();
        throw e;
      }
      return server;
    } catch (IOException | UncheckedIOException e) {
      throw new StartFailure("Cannot start PostgreSQL in " + folder, e);
    }
  }

  public String host() {
    return Loopback.HOST;
  }

  public int port() {
    return port;
  }

  public String database() {
    return DATABASE;
  }

  public String user() {
    return USER;
  }

  public String password() {
    return password;
  }

  public String reactiveUrl() {
    return "postgresql://%s:%d/%s".formatted(host(), port, DATABASE);
  }

  public String jdbcUrl() {
    return "jdbc:" + reactiveUrl();
  }

  /** A server that has ended stays a process until it is reaped, but removes its lock file. */
  @Override
  public boolean isRunning() {
    return server.filter(ProcessHandle::isAlive).isPresent() && Files.exists(data.resolve(LOCK));
  }

  @Override
  public void suspend() {
    try {
      if (heldPort.isEmpty()) {
        server = Optional.empty();
        stop(programs, data);
        heldPort = Optional.of(HeldPort.of(port));
      }
    } catch (IOException e) {
      throw new StartFailure("Cannot keep PostgreSQL's port " + port, e);
    }
  }

  @Override
  public void resume() {
    heldPort.ifPresent(HeldPort::close);
    heldPort = Optional.empty();
    try {
      launch();
    } catch (IOException e) {
      suspend();
      throw new StartFailure("Cannot start PostgreSQL in " + data.getParent(), e);
    }
  }

  @Override
  public void close() {
    heldPort.ifPresent(HeldPort::close);
    watchdog.toHandle().destroyForcibly();
    try {
      stop(programs, data);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot stop PostgreSQL in " + data, e);
    }
  }

  /** Builds the cluster under another name and renames it, so a crash leaves no half of one. */
  private static void initialise(PostgresPrograms programs, Path data, Path passwordFile)
      throws IOException {
    byte[] secret = new byte[24];
    new SecureRandom().nextBytes(secret);
    Files.deleteIfExists(passwordFile);
    Files.writeString(
        passwordFile,
        HexFormat.of().formatHex(secret),
        StandardOpenOption.CREATE_NEW,
        StandardOpenOption.SYNC);
    programs.share(passwordFile);
    Path staging = data.resolveSibling("data.new");
    FolderTrees.delete(staging);
    programs.run(
        "initdb",
        "--pgdata=" + staging.getFileName(),
        "--username=" + USER,
        "--pwfile=" + passwordFile,
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
        "--set=listen_addresses=" + Loopback.HOST,
        "--set=unix_socket_directories=",
        "--set=max_connections=200",
        "--set=shared_buffers=64MB",
        "--set=timezone=UTC",
        "--set=log_checkpoints=off",
        // Many iterations protect guessable passwords. This one is 192 random bits.
        "--set=scram_iterations=64");
    Files.move(staging, data, StandardCopyOption.ATOMIC_MOVE);
  }

  private void launch() throws IOException {
    Path log = data.resolveSibling("server.log");
    try {
      // pg_ctl builds a shell command, so it gets no part of a path that the user chose.
      programs.run(
          "pg_ctl",
          "start",
          "--pgdata=" + data.getFileName(),
          "--log=" + log.getFileName(),
          "--options=-p %d -c max_wal_size=%dMB -c min_wal_size=32MB"
              .formatted(port, walMegabytes()),
          WAIT);
    } catch (IOException e) {
      throw new IOException(e.getMessage() + " See " + log, e);
    }
    server = holderOf(data.resolve(LOCK));
  }

  /** PostgreSQL's default of 1 GB of write-ahead log would fill a small disk. */
  private long walMegabytes() {
    long tenth = (data.toFile().getTotalSpace() >> 20) / 10;
    return tenth == 0 ? 1024 : Math.min(Math.max(tenth, 32), 1024);
  }

  private static Optional<ProcessHandle> holderOf(Path lock) throws IOException {
    return Files.readString(lock)
        .lines()
        .findFirst()
        .filter(pid -> pid.matches("\\d{1,9}"))
        .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)));
  }

  /** Stops the server that runs on {@code data}, if one does, and clears its lock file. */
  private static void stop(PostgresPrograms programs, Path data) throws IOException {
    Path lock = data.resolve(LOCK);
    try {
      if (isHeldByServer(lock)) {
        programs.run("pg_ctl", stopArguments(data));
      }
    } catch (IOException e) {
      if (isHeldByServer(lock)) { // Otherwise it was already on its way out.
        throw e;
      }
    }
    Files.deleteIfExists(lock);
  }

  /**
   * After a reboot the number in a lock file may belong to any process, so it counts only if that
   * process is a PostgreSQL and, where the system can tell, works in the lock file's folder.
   */
  private static boolean isHeldByServer(Path lock) throws IOException {
    try {
      ProcessHandle holder = holderOf(lock).orElse(null);
      if (holder == null) {
        return false;
      }
      Path workingFolder = Path.of("/proc", Long.toString(holder.pid()), "cwd");
      return holder.info().commandLine().filter(line -> line.contains("bin/postgres")).isPresent()
          && (!Files.exists(workingFolder) || Files.isSameFile(workingFolder, lock.getParent()));
    } catch (NoSuchFileException stopped) {
      return false;
    }
  }

  private static String[] stopArguments(Path data) {
    return new String[] {"stop", "--pgdata=" + data.getFileName(), "--mode=fast", WAIT};
  }
}
