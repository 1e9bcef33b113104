package turboprop.gateway.runners.process.python;

import com.google.common.collect.Maps;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.process.files.BuiltImage;
import turboprop.gateway.runners.process.files.ProcessNotes;
import turboprop.gateway.runners.process.program.TaskProgram;

/**
 * Chooses what stands in for each task's image: the interpreter that a setting names for it, an
 * environment built from its ImageSpec, or the gateway's own interpreter.
 */
public final class PythonEnvironments implements AutoCloseable {
  private final Interpreter standard;
  private final Map<String, Interpreter> chosen;
  private final ImageBuilder builder;

  public PythonEnvironments(
      Interpreter standard,
      Map<String, String> images,
      Map<String, String> gatewayEnvironment,
      ImageBuilder builder) {
    this.standard = standard;
    this.chosen =
        Map.copyOf(Maps.transformValues(images, name -> Interpreter.of(name, gatewayEnvironment)));
    this.builder = builder;
  }

  public Interpreter standard() {
    return standard;
  }

  /**
   * Answers during subscription unless the image may need a build, and never blocks.
   *
   * @param progress is told what the attempt is waiting for
   */
  public Uni<PythonEnvironment> of(
      Attempt attempt, TaskProgram program, Consumer<String> progress) {
    var image = new ImageName(program.image());
    Optional<Interpreter> own = image.lookUpIn(chosen);
    Interpreter python = own.orElse(standard);
    Optional<String> recipe = image.recipe().filter(digest -> own.isEmpty());
    if (program.expectsCodeInImage() && own.isEmpty() && recipe.isEmpty()) {
      throw TaskProgram.refusal(
          attempt.template(),
          ("its code is in its image, %s, as with --copy none or any registration that is not fast, and a process"
                  + " cannot use that image. Register with the code, or name an interpreter that has"
                  + " the code under turboprop.process.images")
              .formatted(image.text()));
    }
    Optional<String> code = program.code().filter(uri -> own.isEmpty() && image.mayBeImageSpec());
    if (recipe.isEmpty() && code.isEmpty() && program.runtimePackages().isEmpty()) {
      return Uni.createFrom()
          .item(PythonEnvironment.of(image, python, Optional.empty(), own.isPresent()));
    }
    var wanted =
        new BuildRequest(
            attempt, program, python, recipe, recipe.isEmpty() ? code : Optional.empty());
    return builder
        .built(wanted, progress)
        .map(built -> PythonEnvironment.of(image, python, Optional.of(built), own.isPresent()));
  }

  @Override
  public void close() {
    builder.close();
  }

  /**
   * What stands in for a task's image.
   *
   * @param built missing if the interpreter is one that the host had already
   * @param isChosen whether a setting names the interpreter for this image
   */
  public record PythonEnvironment(
      ImageName image, Interpreter python, Optional<BuiltImage> built, boolean isChosen) {
    static PythonEnvironment of(
        ImageName image, Interpreter host, Optional<BuiltImage> built, boolean isChosen) {
      Interpreter own = built.flatMap(BuiltImage::environment).map(host::in).orElse(host);
      Interpreter python = built.map(it -> own.with(it.variables(own.environment()))).orElse(own);
      return new PythonEnvironment(image, python, built, isChosen);
    }

    public void describe(ProcessNotes notes) {
      if (built.filter(BuiltImage::isImageSpec).isEmpty() && !isChosen && !image.isDefault()) {
        notes.inform(
            "The image %s is not used: the task runs in %s. turboprop.process.images can name another interpreter for it."
                .formatted(image.text(), python.executable()));
      }
      if (built.flatMap(BuiltImage::source).isPresent()) {
        notes.warn(
            "The files that the ImageSpec copies are in the working folder, and not in /root.");
      }
      built
          .map(BuiltImage::ignored)
          .filter(parts -> !parts.isEmpty())
          .map(parts -> String.join(", ", parts))
          .map("A process cannot honour these parts of the task's ImageSpec: %s."::formatted)
          .ifPresent(notes::warn);
    }
  }
}
