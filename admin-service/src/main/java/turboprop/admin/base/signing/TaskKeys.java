package turboprop.admin.base.signing;

import java.util.Optional;

/** The secret that an execution carries to its eager tasks, which exchange it for tokens. */
public final class TaskKeys {
  private final TextSigner signer;

  public TaskKeys(DerivedKeys keys) {
    this.signer = new TextSigner(keys, "task key");
  }

  public String of(String executionUid) {
    return signer.sign(executionUid);
  }

  public Optional<String> executionUid(String key) {
    return signer.open(key);
  }
}
