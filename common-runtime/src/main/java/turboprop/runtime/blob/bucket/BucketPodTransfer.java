package turboprop.runtime.blob.bucket;

import com.google.protobuf.UnsafeByteOperations;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.bucket.BucketClient.ListedPage;

/** Reaches any bucket of one kind. It is for one thread. */
public final class BucketPodTransfer implements PodTransfer {
  private static final int PAGE_OBJECTS = 1000;

  private final Function<String, BucketClient> connect;
  private final Map<String, BucketClient> clients = new HashMap<>();

  /**
   * @param connect gets what a URI has between its scheme and its key
   */
  public BucketPodTransfer(Function<String, BucketClient> connect) {
    this.connect = connect;
  }

  @Override
  public InputStream open(String uri) throws IOException {
    return clientOf(uri).open(keyOf(uri)).orElseThrow(() -> new NoSuchFileException(uri));
  }

  @Override
  public void write(String uri, byte[] content) throws IOException {
    clientOf(uri).write(keyOf(uri), UnsafeByteOperations.unsafeWrap(content));
  }

  @Override
  public void upload(Path file, String uri) throws IOException {
    clientOf(uri).upload(file, keyOf(uri));
  }

  @Override
  public List<String> list(String prefix) {
    String folder = keyOf(prefix + "/");
    List<String> names = new ArrayList<>();
    Optional<String> token = Optional.empty();
    do {
      ListedPage page = clientOf(prefix).list(folder, token, PAGE_OBJECTS);
      page.objects().stream()
          .filter(object -> !object.isFolder())
          .forEach(object -> names.add(object.key().substring(folder.length())));
      token = page.next();
    } while (token.isPresent());
    return names;
  }

  private BucketClient clientOf(String uri) {
    return clients.computeIfAbsent(uri.split("/", 4)[2], connect);
  }

  private static String keyOf(String uri) {
    String[] parts = uri.split("/", 4);
    return parts.length > 3 ? parts[3] : "";
  }
}
