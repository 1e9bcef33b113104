package turboprop.runtime.partition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.PoolOptions;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.flywaydb.core.Flyway;
import org.jspecify.annotations.Nullable;
import turboprop.embedded.EmbeddedKafka;
import turboprop.embedded.EmbeddedPostgres;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.runtime.consumer.PollingThread;
import turboprop.runtime.database.Database;
import turboprop.runtime.partition.owner.OwnerContext;
import turboprop.runtime.topic.OrderedSender;
import turboprop.runtime.topic.OrderedSender.GuardedValue;
import turboprop.runtime.topic.OrderedSender.RecordSink;

/**
 * Fresh topics and a fresh schema on a real Kafka and PostgreSQL, with instances that run a Tally.
 */
final class Rig implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  final FlakyLink link;
  Class<?> assignor = RangeAssignor.class;
  final AtomicInteger failingSends = new AtomicInteger();

  /** What each write of a blob waits for, or fails with. */
  volatile Uni<Void> blobWrites = Uni.createFrom().voidItem();

  boolean runsLaterRelease;

  private final String id = UUID.randomUUID().toString().substring(0, 8);
  private final String input = "in-" + id;
  private final String output = "out-" + id;
  private final EmbeddedKafka kafka;
  final Path blobs;
  private final Vertx vertx = Vertx.vertx();
  private final Pool pool;
  private final KafkaProducer<String, GuardedValue> producer;
  private final ExecutorService sendingThread = Executors.newSingleThreadExecutor();
  private final KafkaConsumer<String, byte[]> listener;
  private final List<ConsumerRecord<String, byte[]>> heard = new ArrayList<>();
  private final List<Instance> instances = new ArrayList<>();

  Rig(EmbeddedKafka kafka, EmbeddedPostgres postgres, Path blobs) throws Exception {
    this.kafka = kafka;
    this.blobs = blobs;
    Flyway.configure()
        .dataSource(postgres.jdbcUrl(), postgres.user(), postgres.password())
        .schemas("tally-" + id)
        .locations("db/runtime")
        .load()
        .migrate();
    link = new FlakyLink(vertx.getDelegate(), postgres.port());
    var database =
        new PgConnectOptions()
            .setHost(postgres.host())
            .setPort(link.port())
            .setDatabase(postgres.database())
            .setUser(postgres.user())
            .setPassword(postgres.password())
            .setCachePreparedStatements(true);
    pool = Pool.newInstance(new Database(vertx.getDelegate(), database).pool(new PoolOptions()));
    Map<String, Object> address = Map.of("bootstrap.servers", kafka.bootstrapServers());
    try (Admin admin = Admin.create(address)) {
      var topics = List.of(new NewTopic(input, 2, (short) 1), new NewTopic(output, 1, (short) 1));
      admin.createTopics(topics).all().get();
    }
    producer =
        new KafkaProducer<>(
            address, new StringSerializer(), new OrderedSender.GuardedValueSerializer());
    listener = consumer("listener");
    listener.assign(List.of(new TopicPartition(output, 0)));
  }

  void send(String entity, String... events) {
    sendUnder(entity, entity, events);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // What does not arrive is missed by the test.
  void sendUnder(String key, String entity, String... events) {
    for (String event : events) {
      var value =
          new GuardedValue(ByteString.copyFromUtf8(entity + " " + event), new AtomicReference<>());
      producer.send(new ProducerRecord<>(input, key, value));
    }
    producer.flush();
  }

  /** Waits until the entity has said this, and answers with all that it has said. */
  List<String> saidUpTo(String entity, String text) {
    until(() -> said(entity).contains(text));
    return said(entity);
  }

  List<String> said(String entity) {
    return records().stream()
        .filter(record -> record.key().equals(entity))
        .map(record -> new String(record.value(), UTF_8))
        .toList();
  }

  List<ConsumerRecord<String, byte[]>> records() {
    listener.poll(Duration.ofMillis(10)).forEach(heard::add);
    return heard;
  }

  /** Runs SQL in which {@code @} is the schema, and answers with the number of rows. */
  int sql(String statement) {
    String qualified = statement.replace("@", "\"tally-" + id + "\"");
    return pool.query(qualified).execute().await().atMost(TIMEOUT).rowCount();
  }

  static void until(Callable<Boolean> condition) {
    await().pollInSameThread().pollInterval(Duration.ofMillis(10)).atMost(TIMEOUT).until(condition);
  }

  /** Instances in different groups each believe that they own every partition. */
  Instance start(String group) {
    Instance instance = new Instance(group);
    instances.add(instance);
    instance.polling.start();
    until(() -> instance.host.notReadyReason().isEmpty());
    return instance;
  }

  private KafkaConsumer<String, byte[]> consumer(String group) {
    Map<String, Object> config = new HashMap<>();
    config.put("bootstrap.servers", kafka.bootstrapServers());
    config.put("group.id", group + id);
    config.put("enable.auto.commit", false);
    config.put("auto.offset.reset", "earliest");
    config.put("heartbeat.interval.ms", 100);
    config.put("fetch.max.wait.ms", 50);
    config.put("partition.assignment.strategy", assignor.getName());
    return new KafkaConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer());
  }

  /** Whether Kafka has been told of every commit so far. */
  boolean hasSavedCommits(String group) throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.bootstrapServers()))) {
      var saved = admin.listConsumerGroupOffsets(group + id).partitionsToOffsetAndMetadata().get();
      int matching = 0;
      for (var entry : saved.entrySet()) {
        String serial = entry.getValue().metadata().split(" ", -1)[0];
        matching +=
            sql(
                "select from @.partitions where partition = %d and serial = %s"
                    .formatted(entry.getKey().partition(), serial));
      }
      return matching == 2;
    }
  }

  private BlobStore blobStore() {
    BlobStore folder = new FolderBlobStore(blobs);
    return (BlobStore)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {BlobStore.class},
            (proxy, method, arguments) -> {
              Object result = method.invoke(folder, arguments);
              return method.getName().equals("write")
                  ? blobWrites.chain(() -> (Uni<?>) result)
                  : result;
            });
  }

  private OrderedSender newSender() {
    return new OrderedSender(
        work ->
            Uni.createFrom()
                .voidItem()
                .emitOn(sendingThread)
                .invoke(
                    () -> {
                      if (failingSends.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
                        throw new IllegalStateException("Kafka is away");
                      }
                      work.accept(RecordSink.of(producer));
                    }),
        record -> {});
  }

  @Override
  public void close() throws InterruptedException {
    for (Instance instance : instances) {
      instance.crash();
    }
    listener.close();
    producer.close();
    sendingThread.shutdownNow();
    link.close();
    vertx.closeAndAwait();
  }

  /** A host with its own polling thread. */
  final class Instance implements PollingThread {
    final Tally tally = new Tally(output);
    final PartitionHost host;
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final Thread polling;
    private final Queue<Consumer<org.apache.kafka.clients.consumer.Consumer<String, byte[]>>>
        controlTasks = new ConcurrentLinkedQueue<>();
    private volatile boolean running = true;

    /** While this is set, the host cannot reach Kafka's coordinator. It counts the tries. */
    volatile @Nullable AtomicInteger cutOff;

    private Instance(String group) {
      var context =
          new OwnerContext(
              Rig.this::newSender,
              blobStore(),
              meters,
              Duration.ofDays(14),
              Duration.ofSeconds(10),
              Duration.ofMillis(200));
      tally.knowsFutureEvents = runsLaterRelease;
      var consumer = consumer(group);
      host = new PartitionHost("tally", tally, tally, pool, "tally-" + id, context, this);
      polling = new Thread(() -> poll(consumer));
    }

    @Override
    public void seek(TopicPartition partition, long offset) {
      controlTasks.add(
          consumer -> {
            if (consumer.assignment().contains(partition)) {
              consumer.seek(partition, offset);
            }
          });
    }

    @Override
    public Uni<Void> run(
        Consumer<org.apache.kafka.clients.consumer.Consumer<String, byte[]>> work) {
      AtomicInteger tries = cutOff;
      if (tries != null) {
        tries.incrementAndGet();
        return Uni.createFrom().failure(new IllegalStateException("Kafka is away"));
      }
      controlTasks.add(work);
      return Uni.createFrom().voidItem();
    }

    double count(String meter) {
      return meters.get("turboprop.runtime." + meter).counter().count();
    }

    double partitions() {
      return meters.get("turboprop.runtime.partitions").gauge().value();
    }

    void stop() throws InterruptedException {
      host.stop();
      crash();
    }

    void crash() throws InterruptedException {
      host.kill();
      running = false;
      polling.join();
    }

    private void poll(KafkaConsumer<String, byte[]> consumer) {
      try (consumer) {
        consumer.subscribe(
            List.of(input),
            new ConsumerRebalanceListener() {
              @Override
              public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                host.onPartitionsAssigned(consumer, partitions);
              }

              @Override
              public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                host.onPartitionsRevoked(consumer, partitions);
              }
            });
        while (running) {
          while (!controlTasks.isEmpty()) {
            controlTasks.remove().accept(consumer);
          }
          host.accept(consumer.poll(Duration.ofMillis(20))).subscribe().with(room -> {});
        }
      }
    }
  }
}
