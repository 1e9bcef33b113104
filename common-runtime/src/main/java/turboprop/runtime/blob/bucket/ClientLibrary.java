package turboprop.runtime.blob.bucket;

import turboprop.runtime.config.Section;

/** Tells whether this build has a store's client library. The wheel leaves some out. */
public final class ClientLibrary {
  private ClientLibrary() {}

  /** Rejects the configured kind of store, unless the library's class of this name is there. */
  public static void require(String className, String label, Section storage) {
    try {
      Class.forName(className, false, ClientLibrary.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw storage.invalid(
          "stow.kind",
          "the wheel turboprop-server has no client for %s. Use the tarball or the images"
              .formatted(label));
    }
  }
}
