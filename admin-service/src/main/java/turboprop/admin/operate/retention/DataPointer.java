package turboprop.admin.operate.retention;

/**
 * A URI that leads into an execution's folders.
 *
 * @param part the first name below those folders: a node with all its elements, or the large values
 */
record DataPointer(String uid, String part) {
  /** The part of a URI that names no more than the execution. */
  static final String EVERYTHING = "";

  /** The part that a file or folder with this name belongs to. */
  static String partOf(String name) {
    return name.split("@", -1)[0];
  }
}
