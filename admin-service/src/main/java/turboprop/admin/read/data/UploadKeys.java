package turboprop.admin.read.data;

import com.google.common.io.BaseEncoding;
import flyteidl.service.CreateUploadLocationRequest;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.name.UploadFolders;

/** Where in the store an upload goes: {@code <folder>/<project>/<domain>/<root>/<filename>}. */
final class UploadKeys {
  private static final int MD5_BYTES = 16;
  private static final int MAX_SEGMENT_BYTES = 255;
  // A bucket allows 1,024, the store's own prefix included.
  private static final int MAX_KEY_BYTES = 900;

  private UploadKeys() {}

  /** The same content and name give the same key, which clients hash into their versions. */
  static String of(CreateUploadLocationRequest request, String prefix) {
    String filename =
        request.getFilename().isEmpty()
            ? UUID.randomUUID().toString()
            : confined("filename", request.getFilename());
    // The gateway looks for these at a fixed place, and no task reads them.
    boolean isRecipe = request.getFilenameRoot().startsWith("imagespecs/");
    String folder = UploadFolders.under(isRecipe ? "" : prefix);
    String key =
        String.join(
            "/", folder, request.getProject(), request.getDomain(), root(request), filename);
    if (bytes(key) > MAX_KEY_BYTES) {
      throw new InvalidRequest(
          "Cannot upload: the path in the store may have at most %d bytes"
              .formatted(MAX_KEY_BYTES));
    }
    return key;
  }

  private static String root(CreateUploadLocationRequest request) {
    var md5 = request.getContentMd5();
    if (!md5.isEmpty() && md5.size() != MD5_BYTES) {
      throw new InvalidRequest(
          "Cannot upload: content_md5 must be %d bytes, got %d".formatted(MD5_BYTES, md5.size()));
    }
    if (!request.getFilenameRoot().isEmpty()) {
      return confined("filename_root", request.getFilenameRoot());
    }
    if (md5.isEmpty()) {
      throw new InvalidRequest("Cannot upload: content_md5 or filename_root must be set");
    }
    return BaseEncoding.base32().encode(md5.toByteArray());
  }

  private static String confined(String field, String path) {
    for (String segment : path.split("/", -1)) {
      if (segment.matches("\\.{0,2}")
          || bytes(segment) > MAX_SEGMENT_BYTES
          || segment.chars().anyMatch(Character::isISOControl)) {
        throw new InvalidRequest(
            ("Cannot upload: %s must be a relative path without '.', '..', control characters or"
                    + " names over %d bytes, got '%s'")
                .formatted(field, MAX_SEGMENT_BYTES, path));
      }
    }
    return path;
  }

  private static int bytes(String text) {
    return text.getBytes(StandardCharsets.UTF_8).length;
  }
}
