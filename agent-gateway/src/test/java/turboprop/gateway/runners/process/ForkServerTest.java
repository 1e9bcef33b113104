package turboprop.gateway.runners.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.gateway.runners.process.python.Interpreter;

class ForkServerTest {
  @ParameterizedTest
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  @ValueSource(
      strings = {
        "pass",
        "s = socket.socket(socket.AF_UNIX); s.bind('socket'); s.listen(); os.close(1)"
      })
  void anOfferToAServerThatHangsComesToAnEnd(String beforeHanging, @TempDir Path folder)
      throws IOException {
    Path program = folder.resolve("python");
    Files.writeString(
        program,
        "#!/usr/bin/env python3\nimport os, socket, time\n"
            + beforeHanging
            + "\ntime.sleep(120)\n");
    assertThat(program.toFile().setExecutable(true)).isTrue();
    var python = new Interpreter(program.toString(), System.getenv());
    WorkDir workDir = WorkDir.open(folder.resolve("work"));

    try (var server = new ForkServer(python, workDir, Duration.ofSeconds(1))) {
      Throwable outcome = catchThrowable(() -> server.offer(new byte[1]));
      assertThat(outcome == null || outcome instanceof IOException).as("%s", outcome).isTrue();
    }
  }
}
