package turboprop.gateway.process;

import java.util.Optional;

/**
 * What stands in for a task's image.
 *
 * @param built missing if the interpreter is one that the host had already
 * @param isChosen whether a setting names the interpreter for this image
 */
record Environment(ImageName image, Python python, Optional<BuiltImage> built, boolean isChosen) {
  static Environment of(
      ImageName image, Python host, Optional<BuiltImage> built, boolean isChosen) {
    Python own = built.flatMap(BuiltImage::environment).map(host::in).orElse(host);
    Python python = built.map(it -> own.with(it.variables(own.environment()))).orElse(own);
    return new Environment(image, python, built, isChosen);
  }

  void describe(Notes notes) {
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
