package turboprop.gateway.runners.process.python;

import com.google.protobuf.ByteString;
import io.vertx.core.json.JsonArray;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.process.program.TaskProgram;

/**
 * An attempt's need for an environment.
 *
 * @param python runs the build, and stands in for a base image
 * @param recipe the digest of the recipe that the client has sent
 * @param code for want of a recipe, the archive in which to look for an ImageSpec
 */
record BuildRequest(
    Attempt attempt,
    TaskProgram program,
    Interpreter python,
    Optional<String> recipe,
    Optional<String> code) {

  /** Requests with the same key build the same environment. */
  String key() {
    // The last of a resolver's arguments picks a task within the module that the others name.
    List<String> resolver = code.isPresent() ? program.resolver() : List.of();
    String described =
        JsonArray.of(
                python.executable(),
                program.image(),
                code.orElse(""),
                resolver.subList(0, Math.max(0, resolver.size() - 1)),
                program.runtimePackages())
            .encode();
    return UUID.nameUUIDFromBytes(ByteString.copyFromUtf8(described).toByteArray()).toString();
  }

  /** Where a recipe may be: with the task's project, or with the execution's. */
  List<String> recipeUris(String storeRoot) {
    var task = attempt.template().getId();
    var execution = attempt.execution().getId();
    return List.of(
        recipeUri(storeRoot, task.getProject(), task.getDomain()),
        recipeUri(storeRoot, execution.getProject(), execution.getDomain()));
  }

  private String recipeUri(String storeRoot, String project, String domain) {
    return "%s/uploads/%s/%s/imagespecs/%s/imagespec.zip"
        .formatted(storeRoot, project, domain, recipe.orElseThrow());
  }
}
