package turboprop.admin.history.notification;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import flyteidl.admin.EmailNotification;
import flyteidl.admin.Notification;
import flyteidl.core.ExecutionError;
import flyteidl.core.WorkflowExecution.Phase;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.config.Configuration;
import turboprop.v1.ExecutionChanged;

class NoticeComposerTest {
  private static final String SETTINGS =
      """
      notifications:
        emailer:
          emailServerConfig: {serviceName: smtp, smtpServer: mail.invalid}
          sender: turboprop@example.com
          subject: "{{ name }}{{ error }}"
          body: "<p>{{ error }}</p>"
      turboprop:
        notifications:
          allowedRecipients: ["*@example.com", Boss@example.org]
          smtp: {tls: starttls}
          webhooks:
            ops: {url: "https://hooks.invalid/t0ken", secret: whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz}
            fenced:
              url: "https://hooks.invalid"
              secret: MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz
              phases: [failed]
              projects: [other]
      """;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "eve@example.org",
        "eve@example.com.example.org",
        "eve@sub.example.com",
        "eve@example.org@example.com",
        "eve%example.org@example.com",
        "example.org!eve@example.com",
        "eve@example.org,ada@example.com",
        "Eve <eve@example.com>",
        "ada@example.com\r\nBcc: eve@example.com",
        "https://hooks.invalid",
        "webhook:unknown",
        "webhook:fenced"
      })
  void recipientThatTheOperatorDidNotAllowIsRefused(String recipient) {
    NoticeComposer.Composed composed =
        compose("no", "", List.of(recipient, "boss@EXAMPLE.org", "webhook:ops"));

    assertThat(composed.refused()).containsExactly(recipient);
    assertThat(composed.notices())
        .extracting(Notice::receiver)
        .containsExactly("webhook:ops", "smtp");
  }

  @Test
  void usersTemplateReplacesTheBodyAsPlainText() {
    Notice mail = mail("<i>", "<b>{{phase}}</b> {{ unknown }}{{ error }}");

    assertThat(mail.html()).isFalse();
    assertThat(mail.body()).isEqualTo("<b>failed</b> {{ unknown }} The error was: <i>");
  }

  @Test
  void subjectIsOneLineThatEncodesNothing() {
    assertThat(mail("a\r\nb\u2028c =?UTF-8?Q?x?=", "").subject())
        .isEqualTo("run The error was: a b c = ?UTF-8?Q?x?=");
  }

  @Test
  void sizesAreBounded() {
    Notice mail = mail("x".repeat(100_000), "{{ error }}".repeat(100_000));
    assertThat(mail.subject()).hasSize(200);
    assertThat(mail.body()).hasSize(MailTemplate.MAX_BODY_CHARS);

    List<String> crowd = IntStream.range(0, 103).mapToObj(n -> n + "@example.com").toList();
    NoticeComposer.Composed composed = compose("no", "", crowd);
    assertThat(composed.notices().stream().map(Notice::id).distinct())
        .hasSize(NoticeComposer.MAX_MAILS);
    assertThat(composed.refused()).hasSize(3);
  }

  @Test
  void pausesDoubleUpToAQuarterOfAnHour() {
    assertThat(IntStream.of(1, 2, 3, 9, 5000).mapToObj(read(SETTINGS)::pauseAfter))
        .extracting(Duration::toSeconds)
        .containsExactly(5L, 10L, 20L, 900L, 900L);
  }

  @Test
  void flytesOtherMailServicesLeaveItOff() {
    assertThat(read("notifications: {type: aws, emailer: {sender: a@example.com}}").isOff())
        .isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          allowedRecipients | other                       | allowedRecipients
          "*@example.com"   | "*.example.com"             | allowedRecipients
          turboprop@example | turboprop at example        | sender
          smtpServer        | other                       | smtpServer
          serviceName: smtp | serviceName: sendgrid       | serviceName
          serviceName: smtp | smtpUsername: ada           | password
          tls: starttls     | tls: perhaps                | tls
          tls: starttls     | trustedCertificates: no.pem | trustedCertificates
          "https://         | "file://                    | url
          whsec_MDEy        | whsec_                      | secret
          [failed]          | [running]                   | phases
          """)
  void wrongSettingIsRefusedByNameAndWithoutSecrets(String right, String wrong, String key) {
    assertThatThrownBy(() -> read(SETTINGS.replace(right, wrong)))
        .hasMessageContaining(key)
        .hasMessageNotContainingAny("t0ken", "MzQ1Njc4");
  }

  private static NotificationSettings read(String yaml) {
    return NotificationSettings.read(Configuration.parse("test", yaml));
  }

  private static Notice mail(String error, String template) {
    return compose(error, template, List.of("ada@example.com")).notices().get(0);
  }

  private static NoticeComposer.Composed compose(
      String error, String template, List<String> recipients) {
    TransitionScript script =
        new TransitionScript("tides", "run")
            .then(
                ExecutionChanged.newBuilder()
                    .setPhase(Phase.FAILED)
                    .setError(ExecutionError.newBuilder().setMessage(error)));
    Notification target =
        Notification.newBuilder()
            .addPhases(Phase.FAILED)
            .setEmail(
                EmailNotification.newBuilder()
                    .addAllRecipientsEmail(recipients)
                    .setTemplate(template))
            .build();
    return new NoticeComposer(read(SETTINGS), Optional.empty())
        .compose(script.all().get(0), List.of(target));
  }
}
