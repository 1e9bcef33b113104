package turboprop.admin.history.notification;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.ext.mail.LoginOption;
import io.vertx.ext.mail.MailClient;
import io.vertx.ext.mail.MailConfig;
import io.vertx.ext.mail.MailMessage;
import io.vertx.ext.mail.SMTPException;
import io.vertx.ext.mail.StartTLSOptions;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Sends each notice as a mail of its own, so that one bad address does not affect the others. */
final class MailServer implements NoticeReceiver {
  private final MailSettings settings;
  private final MailClient client;

  MailServer(Vertx vertx, MailSettings settings, Duration timeout) {
    this.settings = settings;
    this.client = MailClient.create(vertx, config(settings, (int) timeout.toMillis()));
  }

  @Override
  public Future<Void> deliver(Notice notice) {
    MailMessage mail =
        new MailMessage()
            .setFrom(settings.sender())
            .setTo(notice.address())
            .setSubject(notice.subject())
            .addHeader("Message-ID", "<%s@%s>".formatted(notice.id(), settings.senderDomain()))
            .addHeader("Auto-Submitted", "auto-generated");
    return client
        .sendMail(notice.html() ? mail.setHtml(notice.body()) : mail.setText(notice.body()))
        .<Void>mapEmpty()
        .recover(failure -> Future.failedFuture(classify(failure)));
  }

  /** Only a refused recipient is final. The operator can fix the rest, such as a password. */
  private static Throwable classify(Throwable failure) {
    return failure instanceof SMTPException reply
            && reply.getReplyCode() >= 550
            && String.valueOf(reply.getMessage()).startsWith("recipient address")
        ? new Rejected(reply.getReplyMessage())
        : failure;
  }

  private static MailConfig config(MailSettings settings, int timeoutMillis) {
    MailSettings.Server server = settings.server();
    MailConfig config = new MailConfig(server.host(), server.port());
    config.setOwnHostname(settings.senderDomain());
    config.setKeepAlive(false);
    config.setMaxPoolSize(DeliveryWorker.MAX_IN_FLIGHT);
    config.setConnectTimeout(timeoutMillis);
    config.setIdleTimeout(timeoutMillis);
    config.setIdleTimeoutUnit(TimeUnit.MILLISECONDS);
    config.setSsl(server.tls() == MailSettings.Tls.IMPLICIT);
    config.setStarttls(
        server.tls() == MailSettings.Tls.STARTTLS
            ? StartTLSOptions.REQUIRED
            : StartTLSOptions.DISABLED);
    // The client checks the server's name unless it is told to trust all.
    config.setTrustAll(server.trustAll());
    server
        .trustedCertificates()
        .ifPresent(
            file -> config.setTrustOptions(new PemTrustOptions().addCertPath(file.toString())));
    if (!server.user().isEmpty()) {
      config.setLogin(LoginOption.REQUIRED);
      config.setUsername(server.user());
      config.setPassword(server.password());
    }
    return config;
  }
}
