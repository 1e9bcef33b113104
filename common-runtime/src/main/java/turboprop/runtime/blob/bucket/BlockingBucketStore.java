package turboprop.runtime.blob.bucket;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.bucket.BucketClient.ListedObject;
import turboprop.runtime.blob.bucket.BucketClient.ListedPage;
import turboprop.runtime.blob.bucket.BucketClient.StoredObject;
import turboprop.runtime.thread.Threads;
import turboprop.v1.BlobRef;

/** A bucket whose client blocks. Each request has a thread, and so a connection, to itself. */
public abstract class BlockingBucketStore extends BucketStore {
  /** A request for one key. */
  public interface KeyRequest<T> {
    T send(String key) throws IOException;
  }

  private static final int PAGE_OBJECTS = 100;

  /** Enough for the folders above an object, where those are listed too. */
  private static final int FIRST_OBJECTS = 10;

  private static final int AT_ONCE = 8;

  private final BucketClient client;

  protected BlockingBucketStore(String root, BucketClient client) {
    super(root, Threads.pool("blob-store", MAX_CONNECTIONS, MAX_WAITING));
    this.client = client;
  }

  @Override
  public final Uni<ByteString> read(String uri, long from, int length) {
    return call("read", uri, key -> client.read(key, from, length))
        .map(content -> content.orElseThrow(() -> new BlobNotFound(uri)));
  }

  @Override
  public Uni<Void> write(String uri, ByteString content) {
    return call(
            "write",
            uri,
            key -> {
              client.write(key, content);
              return key;
            })
        .replaceWithVoid();
  }

  @Override
  public final Uni<Optional<BlobRef>> find(String uri) {
    return call("look for", uri, client::describe)
        .map(found -> found.map(it -> BlobRef.newBuilder().setUri(uri).setSize(it.size()).build()));
  }

  public final Uni<Optional<ByteString>> md5Of(String uri) {
    return call("look for", uri, client::describe).map(found -> found.map(StoredObject::md5));
  }

  @Override
  public final Uni<Boolean> hasAnyUnder(String prefix) {
    return call("list", prefix, key -> hasAnyIn(asFolder(key)));
  }

  @Override
  public final Uni<Void> copyUnder(String prefix, String target) {
    return contains(target)
        ? run("copy", prefix, key -> copyFolder(asFolder(key), asFolder(keyOf(target))))
        : outside("copy to", target);
  }

  @Override
  public final Uni<Void> deleteUnder(String prefix, Predicate<String> keep) {
    return run("delete", prefix, key -> deleteFolder(asFolder(key), keep));
  }

  /** As {@link #run}, for a request that blocks. */
  public final <T> Uni<T> call(String action, String uri, KeyRequest<T> request) {
    return run(action, uri, key -> send(request, key));
  }

  /** Without this limit, the requests that queue up in an outage would fail only one by one. */
  @Override
  protected final <T> Uni<T> start(Uni<T> request) {
    long queued = System.nanoTime();
    return super.start(
        Uni.createFrom()
            .<T>deferred(
                () ->
                    System.nanoTime() - queued < MAX_WAIT.toNanos()
                        ? request
                        : Uni.createFrom().failure(new IOException("all connections are busy"))));
  }

  private boolean hasAnyIn(String folder) {
    Optional<String> token = Optional.empty();
    do {
      ListedPage page = client.list(folder, token, FIRST_OBJECTS);
      if (page.objects().stream().anyMatch(object -> !object.isFolder())) {
        return true;
      }
      token = page.next();
    } while (token.isPresent());
    return false;
  }

  private Uni<Void> copyFolder(String from, String to) {
    KeyRequest<String> copy =
        key -> {
          client.copy(key, to + key.substring(from.length()));
          return key;
        };
    return eachPage(from, Optional.empty(), page -> each(filesIn(page), AT_ONCE, copy));
  }

  /** Where folders are objects, each can go only after all that is in it. */
  private Uni<Void> deleteFolder(String folder, Predicate<String> keep) {
    KeyRequest<String> delete =
        key -> {
          client.delete(key);
          return key;
        };
    Deque<String> folders = new ArrayDeque<>();
    Function<List<ListedObject>, Uni<Void>> deleteFiles =
        page -> {
          var unkept = page.stream().filter(it -> !keep.test(pathIn(folder, it.key()))).toList();
          unkept.stream().filter(ListedObject::isFolder).forEach(it -> folders.push(it.key()));
          return each(filesIn(unkept), AT_ONCE, delete);
        };
    return eachPage(folder, Optional.empty(), deleteFiles)
        .chain(() -> each(List.copyOf(folders), 1, delete));
  }

  private Uni<Void> eachPage(
      String folder, Optional<String> token, Function<List<ListedObject>, Uni<Void>> action) {
    return queue(prefix -> client.list(prefix, token, PAGE_OBJECTS), folder)
        .call(page -> action.apply(page.objects()))
        .map(ListedPage::next)
        .chain(
            next -> next.isEmpty() ? Uni.createFrom().voidItem() : eachPage(folder, next, action));
  }

  private Uni<Void> each(List<String> keys, int atOnce, KeyRequest<?> request) {
    return Multi.createFrom()
        .iterable(keys)
        .onItem()
        .transformToUni(key -> queue(request, key))
        .merge(atOnce)
        .onItem()
        .ignoreAsUni();
  }

  private <T> Uni<T> queue(KeyRequest<T> request, String key) {
    return start(Uni.createFrom().<T>deferred(() -> send(request, key)));
  }

  private static <T> Uni<T> send(KeyRequest<T> request, String key) {
    try {
      return Uni.createFrom().item(request.send(key));
    } catch (IOException e) {
      return Uni.createFrom().failure(e);
    }
  }

  private static List<String> filesIn(List<ListedObject> objects) {
    return objects.stream().filter(it -> !it.isFolder()).map(ListedObject::key).toList();
  }

  private static String pathIn(String folder, String key) {
    return key.substring(folder.length()).replaceFirst("/$", "");
  }
}
