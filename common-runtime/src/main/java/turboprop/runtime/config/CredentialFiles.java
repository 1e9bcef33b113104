package turboprop.runtime.config;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.Optional;

/**
 * Reads passwords, certificates and keys. An empty value counts as not set, because Helm templates
 * write unset values that way. No error message quotes a file's content.
 */
final class CredentialFiles {
  private CredentialFiles() {}

  /** From the key {@code password}, or the file that {@code passwordFile} names. */
  static Optional<String> password(Section section) {
    Optional<String> given = section.nonEmptyString("password");
    Optional<String> stored = file(section, "passwordFile").map(File::text);
    if (given.isPresent() && stored.isPresent()) {
      throw section.invalid("passwordFile", "must not be set together with password");
    }
    return given.or(() -> stored.map(text -> text.replaceFirst("\\r?\\n\\z", "")));
  }

  static Optional<File> certificates(Section section, String key) {
    Optional<File> file = file(section, key);
    if (file.isPresent() && !holdsCertificates(file.get().text())) {
      throw section.invalid(
          key, "must name a PEM file of certificates, got '%s'".formatted(file.get()));
    }
    return file;
  }

  static Optional<File> privateKey(Section section, String key) {
    Optional<File> file = file(section, key);
    if (file.isPresent() && !file.get().text().contains("-----BEGIN PRIVATE KEY-----")) {
      throw section.invalid(
          key,
          "must name an unencrypted PKCS#8 key, which `openssl pkcs8 -topk8 -nocrypt` writes, got '%s'"
              .formatted(file.get()));
    }
    return file;
  }

  private static boolean holdsCertificates(String text) {
    var bytes = new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
    try {
      return !CertificateFactory.getInstance("X.509").generateCertificates(bytes).isEmpty();
    } catch (CertificateException e) {
      return false;
    }
  }

  private static Optional<File> file(Section section, String key) {
    return section
        .value(key, name -> name.isEmpty() ? Optional.<File>empty() : Optional.of(read(name)))
        .flatMap(file -> file);
  }

  private static File read(String name) {
    Path path = Path.of(name).toAbsolutePath();
    try {
      return new File(path, Files.readString(path));
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "must name a file that can be read, got '%s': %s"
              .formatted(path, Configuration.whyUnreadable(e, "text")),
          e);
    }
  }

  record File(Path path, String text) {
    @Override
    public String toString() {
      return path.toString();
    }
  }
}
