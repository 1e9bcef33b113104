package turboprop.admin.base.rows;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import com.google.protobuf.Timestamp;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Row;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Optional;
import turboprop.workflow.Protos;
import turboprop.workflow.Times;

/** Values as PostgreSQL holds them. */
public final class Stored {
  private static final long END_OF_YEAR_9999 = 253_402_300_799L;

  private Stored() {}

  /** A text column cannot hold NUL, so it becomes the replacement character. */
  public static String text(String text) {
    return text.replace('\0', '\uFFFD');
  }

  /** A time outside the years 1970 to 9999 becomes the nearest one inside. */
  public static OffsetDateTime time(Timestamp time) {
    long seconds = Math.max(0, Math.min(time.getSeconds(), END_OF_YEAR_9999));
    return Instant.ofEpochSecond(seconds, time.getNanos()).atOffset(ZoneOffset.UTC);
  }

  public static Buffer bytes(MessageLite message) {
    return Buffer.buffer(message.toByteArray());
  }

  public static Optional<Timestamp> time(Row row, String column) {
    return Optional.ofNullable(row.getOffsetDateTime(column))
        .map(time -> Times.timestamp(time.toInstant()));
  }

  public static <T extends Message> Optional<T> optional(Row row, String column, Parser<T> parser) {
    return Optional.ofNullable(row.getDelegate().getBuffer(column)).map(b -> parse(b, parser));
  }

  public static <T extends Message> T message(Row row, String column, Parser<T> parser) {
    return parse(row.getDelegate().getBuffer(column), parser);
  }

  public static <T extends Message> T parse(Buffer bytes, Parser<T> parser) {
    return parse(bytes.getBytes(), parser);
  }

  public static <T extends Message> T parse(byte[] bytes, Parser<T> parser) {
    try {
      return Protos.parse(parser, bytes);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("Cannot read a stored message: " + e.getMessage(), e);
    }
  }

  /** Reads the columns project, domain, name and version, each with this prefix. */
  public static Identifier identifier(Row row, ResourceType type, String prefix) {
    return Identifier.newBuilder()
        .setResourceType(type)
        .setProject(row.getString(prefix + "project"))
        .setDomain(row.getString(prefix + "domain"))
        .setName(row.getString(prefix + "name"))
        .setVersion(row.getString(prefix + "version"))
        .build();
  }
}
