package turboprop.sandbox.up;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import javax.management.JMException;
import javax.management.JMRuntimeException;
import javax.management.ObjectName;

/**
 * Saves the classes that this JVM has loaded, so that later starts need not read and verify them.
 * The launcher names the file if it wants one.
 */
final class ClassArchive {
  private static final String FILE_PROPERTY = "sandbox.archive";

  private ClassArchive() {}

  /** This freezes the JVM for seconds, so nothing may be running any more. */
  static void saveIfWanted(PrintWriter out) {
    String wanted = System.getProperty(FILE_PROPERTY);
    if (wanted == null || Files.exists(Path.of(wanted))) {
      return;
    }
    out.println("Saving the loaded classes, once, to make later starts quicker.");
    // Another sandbox may be starting or stopping, and must never see half a file.
    Path partial = Path.of(wanted + "." + ProcessHandle.current().pid());
    try {
      try {
        dump(partial);
        Files.move(partial, Path.of(wanted), StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(partial);
      }
    } catch (IOException | JMException | JMRuntimeException e) {
      out.println("Cannot save them, which costs only time: " + e);
    }
  }

  private static void dump(Path file) throws JMException {
    String[] arguments = {"dynamic_dump", '"' + file.toString() + '"'};
    // The JDK announces the partial file there, and the command has a writer of its own.
    System.setOut(new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8));
    ManagementFactory.getPlatformMBeanServer()
        .invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"),
            "vmCds",
            new Object[] {arguments},
            new String[] {String[].class.getName()});
  }
}
