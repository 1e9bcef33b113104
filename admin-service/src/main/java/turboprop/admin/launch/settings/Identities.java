package turboprop.admin.launch.settings;

import flyteidl.admin.LaunchPlanSpec;
import flyteidl.core.Identity;
import flyteidl.core.Secret;
import flyteidl.core.SecurityContext;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Chooses whom an execution runs as, and with which secrets. Each part is chosen on its own. */
final class Identities {
  private Identities() {}

  /** {@code stated} has the contexts of the request, the plan and the attributes, in order. */
  static SecurityContext choose(
      SettingSources sources,
      List<Choice<SecurityContext>> stated,
      SecurityContext server,
      Explanation explanation) {
    List<Choice<Identity>> identities =
        Choice.inOrder(
            Choice.each(stated, SecurityContext::getRunAs),
            deprecated(sources),
            List.of(
                new Choice<>(server.getRunAs(), Choice.CONFIGURATION),
                new Choice<>(
                    Identity.newBuilder()
                        .setExecutionIdentity(sources.request().getMetadata().getPrincipal())
                        .build(),
                    "the caller")));
    BiFunction<String, Function<Identity, String>, String> part =
        (name, getter) ->
            explanation.noteText(name, Choice.firstText(Choice.each(identities, getter)));
    Identity.Builder runAs =
        Identity.newBuilder()
            .setIamRole(part.apply("IAM role", Identity::getIamRole))
            .setK8SServiceAccount(part.apply("service account", Identity::getK8SServiceAccount))
            .setExecutionIdentity(part.apply("identity", Identity::getExecutionIdentity));
    Choice.first(identities, Identity::hasOauth2Client)
        .ifPresent(choice -> runAs.setOauth2Client(choice.value().getOauth2Client()));

    SecurityContext.Builder context = SecurityContext.newBuilder();
    if (!runAs.build().equals(Identity.getDefaultInstance())) {
      context.setRunAs(runAs);
    }
    Choice.first(
            Choice.each(stated, SecurityContext::getSecretsList), secrets -> !secrets.isEmpty())
        .map(choice -> explanation.note("secrets", choice, Identities::names))
        .ifPresent(context::addAllSecrets);
    Choice.first(Choice.each(stated, SecurityContext::getTokensList), tokens -> !tokens.isEmpty())
        .ifPresent(choice -> context.addAllTokens(choice.value()));
    return context.build();
  }

  private static String names(List<Secret> secrets) {
    return secrets.stream().map(each -> each.getGroup() + "/" + each.getKey()).toList().toString();
  }

  @SuppressWarnings("deprecation") // Clients still send these.
  private static List<Choice<Identity>> deprecated(SettingSources sources) {
    LaunchPlanSpec plan = sources.plan();
    var requested = sources.request().getAuthRole();
    return List.of(
        identity(
            requested.getAssumableIamRole(),
            requested.getKubernetesServiceAccount(),
            "auth_role of the request"),
        identity(
            plan.getAuthRole().getAssumableIamRole(),
            plan.getAuthRole().getKubernetesServiceAccount(),
            "auth_role of the launch plan"),
        identity(
            plan.getAuth().getAssumableIamRole(),
            plan.getAuth().getKubernetesServiceAccount(),
            "auth of the launch plan"),
        identity(plan.getRole(), "", "role of the launch plan"));
  }

  private static Choice<Identity> identity(String role, String serviceAccount, String source) {
    return new Choice<>(
        Identity.newBuilder().setIamRole(role).setK8SServiceAccount(serviceAccount).build(),
        source);
  }
}
