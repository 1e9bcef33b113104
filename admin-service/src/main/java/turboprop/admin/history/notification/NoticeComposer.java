package turboprop.admin.history.notification;

import static java.nio.charset.StandardCharsets.UTF_8;

import flyteidl.admin.Notification;
import flyteidl.core.Identifier;
import flyteidl.core.WorkflowExecution.Phase;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.vertx.core.json.JsonObject;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.admin.base.rows.Stored;
import turboprop.runtime.machine.Records;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.Transition;
import turboprop.workflow.Text;

/** Decides who is notified of an outcome, and writes their notices. No user's text can fail it. */
record NoticeComposer(NotificationSettings settings, Optional<String> publicUrl) {
  static final int MAX_MAILS = 100;

  /** {@code refused} lists the recipients that the operator's settings or the limit exclude. */
  record Composed(List<Notice> notices, List<String> refused) {}

  /** A recipient as it is written, and the notification's own template, which may be empty. */
  private record Recipient(String recipient, String template) {}

  Composed compose(Transition outcome, List<Notification> notifications) {
    Phase phase = outcome.getExecutionChanged().getPhase();
    Map<String, Recipient> targets = new LinkedHashMap<>();
    notifications.stream()
        .filter(notification -> notification.getPhasesList().contains(phase))
        .flatMap(NoticeComposer::targets)
        .forEach(
            target -> targets.putIfAbsent(target.recipient().toLowerCase(Locale.ROOT), target));

    List<Notice> notices = new ArrayList<>();
    for (WebhookSettings hook : settings.webhooks()) {
      if (hook.isOpenTo(outcome.getExecution().getRef().getId())
          && (targets.remove(hook.receiver()) != null || hook.phases().contains(phase))) {
        notices.add(notice(outcome, hook.receiver(), "", "", payload(outcome), false));
      }
    }
    List<String> refused = new ArrayList<>();
    int most = notices.size() + MAX_MAILS;
    for (Recipient target : targets.values()) {
      Optional<MailSettings> mail = settings.mail().filter(to -> to.allows(target.recipient()));
      if (mail.isPresent() && notices.size() < most) {
        notices.add(mail(outcome, mail.get(), target));
      } else {
        refused.add(target.recipient());
      }
    }
    return new Composed(notices, refused);
  }

  private static Stream<Recipient> targets(Notification of) {
    return switch (of.getTypeCase()) {
      case EMAIL -> targets(of.getEmail().getRecipientsEmailList(), of.getEmail().getTemplate());
      case SLACK -> targets(of.getSlack().getRecipientsEmailList(), of.getSlack().getTemplate());
      case PAGER_DUTY ->
          targets(of.getPagerDuty().getRecipientsEmailList(), of.getPagerDuty().getTemplate());
      case TYPE_NOT_SET -> Stream.empty();
    };
  }

  private static Stream<Recipient> targets(List<String> recipients, String template) {
    return recipients.stream().map(recipient -> new Recipient(recipient.strip(), template));
  }

  /** Only the operator writes markup. A user's template is sent as plain text. */
  private Notice mail(Transition outcome, MailSettings mail, Recipient target) {
    MailTemplate template = new MailTemplate(outcome, url(outcome).orElse(""));
    boolean html = target.template().isEmpty() && mail.body().isPresent();
    String body =
        html
            ? template.html(mail.body().orElseThrow())
            : template.text(target.template().isEmpty() ? MailTemplate.BODY : target.template());
    String subject = template.subject(mail.subject());
    return notice(outcome, MailSettings.RECEIVER, target.recipient(), subject, body, html);
  }

  private String payload(Transition outcome) {
    ExecutionInfo info = outcome.getExecution();
    WorkflowExecutionIdentifier id = info.getRef().getId();
    ExecutionChanged end = outcome.getExecutionChanged();
    JsonObject data =
        new JsonObject()
            .put("project", id.getProject())
            .put("domain", id.getDomain())
            .put("name", id.getName())
            .put("uid", info.getRef().getUid())
            .put("phase", end.getPhase().name())
            .put("cluster", info.getRef().getCluster())
            .put("workflow", json(info.getWorkflow()))
            .put("launchPlan", json(info.getLaunchPlan()))
            .put("labels", new JsonObject(new TreeMap<String, Object>(info.getLabelsMap())));
    if (end.hasError()) {
      data.put(
          "error",
          new JsonObject()
              .put("kind", end.getError().getKind().name())
              .put("code", brief(end.getError().getCode()))
              .put("message", brief(end.getError().getMessage())));
    } else if (!end.getReason().isEmpty()) {
      data.put("cause", brief(end.getReason()));
    }
    url(outcome).ifPresent(url -> data.put("url", url));
    return new JsonObject()
        .put("type", "execution." + end.getPhase().name().toLowerCase(Locale.ROOT))
        .put("timestamp", Stored.time(outcome.getOccurredAt()).toInstant().toString())
        .put("data", data)
        .encode();
  }

  private Optional<String> url(Transition outcome) {
    WorkflowExecutionIdentifier id = outcome.getExecution().getRef().getId();
    String path =
        Stream.of(
                "projects", id.getProject(), "domains", id.getDomain(), "executions", id.getName())
            .map(segment -> URLEncoder.encode(segment, UTF_8).replace("+", "%20"))
            .collect(Collectors.joining("/"));
    return publicUrl.map(origin -> origin + "/console/" + path);
  }

  private static JsonObject json(Identifier id) {
    return new JsonObject()
        .put("project", id.getProject())
        .put("domain", id.getDomain())
        .put("name", id.getName())
        .put("version", id.getVersion());
  }

  private static String brief(String text) {
    return Text.shorten(text, MailTemplate.MAX_ERROR_CHARS);
  }

  private static Notice notice(
      Transition outcome,
      String receiver,
      String address,
      String subject,
      String body,
      boolean html) {
    String identity = String.join(" ", outcome.getExecution().getRef().getUid(), receiver, address);
    return new Notice(
        UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)),
        receiver,
        Records.key(outcome.getExecution().getRef().getId()),
        address,
        subject,
        body,
        html);
  }
}
