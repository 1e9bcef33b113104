package turboprop.gateway.runners.pod.warm.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import java.io.ByteArrayOutputStream;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.spec.ECGenParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import turboprop.state.v1.WorkerAccess;

/**
 * Two self-signed certificates, made for one pod. Each side trusts only the other's, so there is no
 * authority to keep or rotate, and a key that leaks opens one pod.
 *
 * @param access what a gateway needs. Its key is only ever in memory and in the gateway's database
 * @param workerIdentity the worker's key and certificate in PEM, for the pod's spec
 */
public record WorkerCredentials(WorkerAccess access, String workerIdentity) {
  private static final int SEQUENCE = 0x30;
  private static final int SET = 0x31;
  private static final int BIT_STRING = 0x03;
  private static final int UTF8_STRING = 0x0c;

  private static final byte[] SERIAL_NUMBER = HexFormat.of().parseHex("020101");
  private static final byte[] ECDSA_WITH_SHA256 =
      HexFormat.of().parseHex("300a06082a8648ce3d040302");
  private static final byte[] COMMON_NAME = HexFormat.of().parseHex("0603550403");

  /** The pod's life limits the certificates', whatever its node's clock says. */
  private static final byte[] ALWAYS_VALID =
      der(
          SEQUENCE,
          der(0x17, "700101000000Z".getBytes(UTF_8)),
          der(0x18, "99991231235959Z".getBytes(UTF_8)));

  public static WorkerCredentials generate(String pod) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      KeyPair worker = generator.generateKeyPair();
      KeyPair client = generator.generateKeyPair();
      WorkerAccess access =
          WorkerAccess.newBuilder()
              .setPod(pod)
              .setWorkerCertificate(certificate(pod, worker))
              .setClientCertificate(certificate("gateway", client))
              .setClientKey(ByteString.copyFrom(client.getPrivate().getEncoded()))
              .build();
      return new WorkerCredentials(
          access,
          keyPem(ByteString.copyFrom(worker.getPrivate().getEncoded()))
              + certificatePem(access.getWorkerCertificate()));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Cannot make the keys of a warm pod: " + e, e);
    }
  }

  @Override
  public String toString() {
    return "Credentials of " + access.getPod();
  }

  static String keyPem(ByteString der) {
    return pem("PRIVATE KEY", der);
  }

  static String certificatePem(ByteString der) {
    return pem("CERTIFICATE", der);
  }

  private static String pem(String kind, ByteString der) {
    String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der.toByteArray());
    return "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(kind, text, kind);
  }

  /** X.509 version 1, as in RFC 5280. The JDK has no public API that writes a certificate. */
  private static ByteString certificate(String subject, KeyPair keys)
      throws GeneralSecurityException {
    byte[] commonName = der(SEQUENCE, COMMON_NAME, der(UTF8_STRING, subject.getBytes(UTF_8)));
    byte[] name = der(SEQUENCE, der(SET, commonName));
    byte[] key = keys.getPublic().getEncoded();
    byte[] body = der(SEQUENCE, SERIAL_NUMBER, ECDSA_WITH_SHA256, name, ALWAYS_VALID, name, key);
    Signature signer = Signature.getInstance("SHA256withECDSA");
    signer.initSign(keys.getPrivate());
    signer.update(body);
    byte[] signature = der(BIT_STRING, new byte[1], signer.sign());
    return ByteString.copyFrom(der(SEQUENCE, body, ECDSA_WITH_SHA256, signature));
  }

  /** A tag, the length in as few bytes as it takes, and the parts. */
  private static byte[] der(int tag, byte[]... parts) {
    int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
    var out = new ByteArrayOutputStream();
    out.write(tag);
    if (length > 0xff) {
      out.write(0x82);
      out.write(length >> 8);
    } else if (length > 0x7f) {
      out.write(0x81);
    }
    out.write(length);
    Arrays.stream(parts).forEach(out::writeBytes);
    return out.toByteArray();
  }
}
