package turboprop.gateway.runners.process.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import flyteidl.core.ExecutionError.ErrorKind;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import turboprop.v1.AttemptReport;

/**
 * Tells the user how an attempt's process differs from its pod. The notes are lines of a file in
 * the attempt's folder, so that the supervisor can add to them and the next gateway finds them.
 */
public final class ProcessNotes {
  /** Starts the line of a note on something that the task asked for and lacks. */
  private static final String WARNING = "!";

  private static final int MAX_BYTES = 8 * 1024;
  private static final int MAX_NOTE_CHARACTERS = 1000;

  private final List<String> lines = new ArrayList<>();

  /** None, if the file cannot be read. */
  public static ProcessNotes read(Path file) {
    var notes = new ProcessNotes();
    if (Files.exists(file)) {
      try (InputStream in = Files.newInputStream(file)) {
        new String(in.readNBytes(MAX_BYTES), UTF_8).lines().forEach(notes.lines::add);
      } catch (IOException e) {
        notes.lines.clear();
      }
    }
    return notes;
  }

  public void inform(String sentence) {
    lines.add(oneLine(sentence));
  }

  /** For what may well be why the task fails, and so is repeated in its error. */
  public void warn(String sentence) {
    lines.add(WARNING + oneLine(sentence));
  }

  public void write(Path file) throws IOException {
    if (!lines.isEmpty()) {
      Files.write(file, lines);
    }
  }

  public AttemptReport addedTo(AttemptReport report) {
    List<String> notes = texts(lines.stream()).toList();
    var noted = report.toBuilder().addAllNotes(notes);
    noted.setReason((report.getReason() + " " + String.join(" ", notes)).strip());
    if (report.getError().getKind() == ErrorKind.USER) {
      var message = new StringBuilder(report.getError().getMessage());
      texts(lines.stream().filter(line -> line.startsWith(WARNING)))
          .filter(note -> message.indexOf(note) < 0)
          .forEach(note -> message.append("\n\n").append(note));
      noted.getErrorBuilder().setMessage(message.toString());
    }
    return noted.build();
  }

  private static Stream<String> texts(Stream<String> lines) {
    return lines.map(line -> line.startsWith(WARNING) ? line.substring(1) : line).distinct();
  }

  private static String oneLine(String sentence) {
    int[] characters = sentence.replaceAll("[\\p{Cc}\\p{Cs}]+", " ").codePoints().toArray();
    return characters.length <= MAX_NOTE_CHARACTERS
        ? new String(characters, 0, characters.length)
        : new String(characters, 0, MAX_NOTE_CHARACTERS) + "...";
  }
}
