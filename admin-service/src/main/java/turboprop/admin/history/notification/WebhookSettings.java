package turboprop.admin.history.notification;

import flyteidl.core.WorkflowExecution.Phase;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.net.URI;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import javax.crypto.spec.SecretKeySpec;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;

/**
 * One webhook.
 *
 * @param phases the outcomes that it receives even if no notification names it
 * @param projects the only projects whose outcomes it receives, or empty for all
 * @param domains the only domains whose outcomes it receives, or empty for all
 */
record WebhookSettings(
    String name,
    URI url,
    SecretKeySpec key,
    Optional<Path> trustedCertificates,
    List<Phase> phases,
    List<String> projects,
    List<String> domains) {
  static final String PREFIX = "webhook:";

  private static final int LEAST_KEY_BYTES = 24;
  private static final List<String> OUTCOMES = List.of("SUCCEEDED", "FAILED", "ABORTED");

  static WebhookSettings of(String name, Section hook) {
    if (!name.matches("[a-z0-9][a-z0-9-]{0,62}")) {
      throw hook.invalid("must be named with up to 63 lower-case letters, digits and hyphens");
    }
    List<String> phases =
        hook.strings("phases").stream().map(phase -> phase.toUpperCase(Locale.ROOT)).toList();
    if (!OUTCOMES.containsAll(phases)) {
      throw hook.invalid("phases", "must be among %s, got %s".formatted(OUTCOMES, phases));
    }
    return new WebhookSettings(
        name,
        hook.required("url", WebhookSettings::url),
        hook.required("secret", WebhookSettings::key),
        hook.value("trustedCertificates", MailSettings::readableFile),
        phases.stream().map(Phase::valueOf).toList(),
        hook.strings("projects"),
        hook.strings("domains"));
  }

  /** The webhook's name in the queue, and among a notification's recipients. */
  String receiver() {
    return PREFIX + name;
  }

  boolean isOpenTo(WorkflowExecutionIdentifier execution) {
    return (projects.isEmpty() || projects.contains(execution.getProject()))
        && (domains.isEmpty() || domains.contains(execution.getDomain()));
  }

  /** Leaves out the URL, which often holds a token. The error messages below do the same. */
  @Override
  public String toString() {
    return receiver();
  }

  private static URI url(String text) {
    return ValueParsers.httpUrl(
        text, url -> true, "an http or https URL with a host, and without a user name");
  }

  private static SecretKeySpec key(String text) {
    String wanted = "must be whsec_ and at least %d bytes in base64".formatted(LEAST_KEY_BYTES);
    byte[] bytes;
    try {
      bytes = Base64.getDecoder().decode(text.replaceFirst("^whsec_", ""));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(wanted, e);
    }
    if (bytes.length < LEAST_KEY_BYTES) {
      throw new IllegalArgumentException(wanted);
    }
    return new SecretKeySpec(bytes, "HmacSHA256");
  }
}
