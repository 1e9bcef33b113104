package turboprop.admin.history.notification;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import turboprop.runtime.config.Section;

/**
 * The mail server, what is written and to whom it may go.
 *
 * @param sender an address, perhaps as {@code Name <address>}
 * @param body the operator's template, which is HTML as in Flyte
 * @param allowed in lower case: addresses, {@code *@domain} or {@code *}
 */
record MailSettings(
    Server server, String sender, String subject, Optional<String> body, List<String> allowed) {
  static final String RECEIVER = "smtp";

  private static final int MAX_ADDRESS_CHARS = 254;
  private static final String DOMAIN = "@[A-Za-z0-9][A-Za-z0-9.-]*";

  /** Without quotes, {@code %} and {@code !}, by which an address can route to another domain. */
  private static final String ADDRESS = "[\\w.+'=&#/~-]+" + DOMAIN;

  private static final Pattern RECIPIENT = Pattern.compile(ADDRESS);
  private static final Pattern SENDER = Pattern.compile(ADDRESS + "|[\\w -]+ <" + ADDRESS + ">");
  private static final Pattern ALLOWANCE = Pattern.compile("\\*|\\*" + DOMAIN + "|" + ADDRESS);

  enum Tls {
    STARTTLS,
    IMPLICIT,
    NONE
  }

  /** With an empty {@code user} there is no sign-in. */
  record Server(
      String host,
      int port,
      Tls tls,
      boolean trustAll,
      Optional<Path> trustedCertificates,
      String user,
      String password) {
    /** Leaves out the password. */
    @Override
    public String toString() {
      return host + ":" + port;
    }
  }

  /** Empty unless Flyte's section asks for SMTP. Its other mail services are left unread. */
  static Optional<MailSettings> of(Section emailer, Section own) {
    Section flyte = emailer.section("emailServerConfig");
    Section smtp = own.section("smtp");
    if (!flyte.has("smtpServer")) {
      if (smtp.isPresent() || own.has("allowedRecipients")) {
        throw flyte.invalid("smtpServer", "must be set, as " + own.path() + " has mail settings");
      }
      return Optional.empty();
    }
    if (!flyte.string("serviceName", "smtp").equalsIgnoreCase("smtp")) {
      throw flyte.invalid("serviceName", "must be smtp, the only way that Turboprop sends mail");
    }
    String sender = emailer.requiredString("sender");
    if (!SENDER.matcher(sender).matches()) {
      throw emailer.invalid(
          "sender", "must be an address or 'Name <address>', got '" + sender + "'");
    }
    return Optional.of(
        new MailSettings(
            server(flyte, smtp),
            sender,
            emailer.string("subject", MailTemplate.SUBJECT),
            emailer.string("body"),
            allowed(own)));
  }

  boolean allows(String address) {
    if (address.length() > MAX_ADDRESS_CHARS || !RECIPIENT.matcher(address).matches()) {
      return false;
    }
    String lower = address.toLowerCase(Locale.ROOT);
    return allowed.contains("*")
        || allowed.contains(lower)
        || allowed.contains("*" + lower.substring(lower.indexOf('@')));
  }

  String senderDomain() {
    return sender.substring(sender.indexOf('@') + 1).replace(">", "");
  }

  private static Server server(Section flyte, Section smtp) {
    Tls tls = smtp.value("tls", MailSettings::tls).orElse(Tls.STARTTLS);
    String user = flyte.string("smtpUsername", "");
    String password = smtp.string("password", "");
    if (user.isEmpty() != password.isEmpty()) {
      throw smtp.invalid("password", "must be set if, and only if, smtpUsername is");
    }
    if (!user.isEmpty() && tls == Tls.NONE) {
      throw smtp.invalid("tls", "must not be none with a password, which anyone could then read");
    }
    return new Server(
        flyte.requiredString("smtpServer"),
        flyte.integer("smtpPort", tls == Tls.IMPLICIT ? 465 : 587, 1, 65535),
        tls,
        flyte.bool("smtpSkipTLSVerify", false),
        smtp.value("trustedCertificates", MailSettings::readableFile),
        user,
        password);
  }

  private static List<String> allowed(Section own) {
    List<String> allowed = own.strings("allowedRecipients");
    if (allowed.isEmpty() || !allowed.stream().allMatch(ALLOWANCE.asMatchPredicate())) {
      throw own.invalid(
          "allowedRecipients",
          "must list who may get mail, as addresses, '*@domain' or '*', got " + allowed);
    }
    return allowed.stream().map(entry -> entry.toLowerCase(Locale.ROOT)).toList();
  }

  static Path readableFile(String text) {
    Path file = Path.of(text).toAbsolutePath();
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw new IllegalArgumentException("must be a readable PEM file, got '" + text + "'");
    }
    return file;
  }

  private static Tls tls(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "starttls" -> Tls.STARTTLS;
      case "implicit" -> Tls.IMPLICIT;
      case "none" -> Tls.NONE;
      default ->
          throw new IllegalArgumentException(
              "must be starttls, implicit or none, got '" + text + "'");
    };
  }
}
