package turboprop.admin.base.name;

/** The folder of the blob store that has a folder of uploads for each project. */
public final class UploadFolders {
  public static final String USUAL = "uploads";

  /** No project, domain or execution has this name, so it shows where a prefix ends. */
  public static final String UNDER_PREFIX = "_uploads";

  private UploadFolders() {}

  public static String under(String prefix) {
    return prefix.isEmpty() || prefix.equals(USUAL) ? USUAL : prefix + "/" + UNDER_PREFIX;
  }
}
