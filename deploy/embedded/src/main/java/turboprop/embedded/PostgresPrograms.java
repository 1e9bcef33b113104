package turboprop.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.ArrayList;
import java.util.List;

/** Runs PostgreSQL's programs, which refuse to run as root, under an identity that they accept. */
record PostgresPrograms(Path bin, Path folder, List<String> prefix) {
  /** A command that changes the identity of the one after it, and who must then own the files. */
  private record RunAs(List<String> prefix, String owner) {}

  /** Best first. The first two can still reach a folder below one that only root may enter. */
  private static final List<RunAs> INSTEAD_OF_ROOT =
      List.of(
          new RunAs(List.of("unshare", "--user"), "root"),
          new RunAs(
              List.of(
                  "setpriv",
                  "--reuid=nobody",
                  "--clear-groups",
                  "--securebits=+no_setuid_fixup",
                  "--inh-caps=+dac_override",
                  "--ambient-caps=+dac_override"),
              "nobody"),
          new RunAs(List.of("sudo", "-n", "-u", "nobody"), "nobody"));

  /** Programs that can write to {@code folder}, whose owner is changed if need be. */
  static PostgresPrograms workingIn(Path folder) throws IOException {
    Path bin = PostgresBinaries.install(folder);
    if (!"root".equals(System.getProperty("user.name"))) {
      return new PostgresPrograms(bin, folder, List.of());
    }
    for (RunAs identity : INSTEAD_OF_ROOT) {
      var programs = new PostgresPrograms(bin, folder, identity.prefix());
      if (programs.canWorkAs(identity.owner())) {
        return programs;
      }
    }
    throw new StartFailure(
        "PostgreSQL refuses to run as root, and none of unshare, setpriv and sudo can run it as"
            + " another user in %s: run as an ordinary user".formatted(folder));
  }

  /** Gives a file that this JVM wrote to the user that the programs run as. */
  void share(Path file) throws IOException {
    FolderTrees.changeOwner(Files.getOwner(folder), file);
  }

  /** Runs a program to its end; if it fails, the exception holds what it printed. */
  void run(String program, String... arguments) throws IOException {
    complete(command(program, arguments));
  }

  /**
   * Runs a program once this JVM has ended, in whatever way, unless the returned process is killed
   * first. That process waits for the end of a pipe which only this JVM holds open.
   */
  Process runAfterExit(String program, String... arguments) throws IOException {
    var command =
        new ArrayList<>(List.of("/bin/sh", "-c", "trap '' INT HUP TERM; read _; \"$@\"", "sh"));
    command.addAll(command(program, arguments));
    return builder(command).redirectOutput(ProcessBuilder.Redirect.DISCARD).start();
  }

  private boolean canWorkAs(String owner) {
    try {
      UserPrincipal user =
          folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(owner);
      FolderTrees.changeOwner(user, folder);
      var probe = new ArrayList<>(prefix);
      probe.addAll(List.of("test", "-w", folder.toString(), "-a", "-x", bin + "/postgres"));
      complete(probe);
      return true;
    } catch (IOException unavailable) {
      return false;
    }
  }

  private List<String> command(String program, String... arguments) {
    var command = new ArrayList<>(prefix);
    command.add(bin.resolve(program).toString());
    command.addAll(List.of(arguments));
    return command;
  }

  private void complete(List<String> command) throws IOException {
    Process process = builder(command).start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    try {
      if (process.waitFor() != 0) {
        throw new IOException(output.strip().replaceAll("\\s*\n\\s*", " "));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for " + command);
    }
  }

  private ProcessBuilder builder(List<String> command) {
    var builder = new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
    // The user's own PGDATA or PGPORT is about another server.
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    builder.environment().put("LC_ALL", "C");
    return builder;
  }
}
