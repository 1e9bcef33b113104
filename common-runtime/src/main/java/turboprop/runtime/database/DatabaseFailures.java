package turboprop.runtime.database;

import io.vertx.core.VertxException;
import io.vertx.core.impl.NoStackTraceThrowable;
import io.vertx.sqlclient.ClosedConnectionException;
import io.vertx.sqlclient.DatabaseException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Says whose fault a failed call to PostgreSQL is. Each method looks through the causes too. */
public final class DatabaseFailures {
  static final String READ_ONLY = "25006";
  static final String TOO_MANY_CONNECTIONS = "53300";

  private static final int MAX_CAUSES = 16;

  /**
   * SQLSTATEs and their classes: connection lost, a standby, idle for too long, rolled back, out of
   * resources, shutting down, I/O error.
   */
  private static final List<String> OUTAGES =
      List.of("08", READ_ONLY, "25P03", "25P04", "40", "53", "57", "58");

  /** SQLSTATE classes: cardinality, bad data, a broken constraint, a value past a limit. */
  private static final List<String> FAULTS_OF_THE_DATA = List.of("21", "22", "23", "54");

  /** Vert.x has no types for a connection that closed earlier, or a pool that has none to give. */
  private static final List<String> UNTYPED_OUTAGES =
      List.of("Connection", "Pending requests failed", "Timeout", "Pool closed");

  private DatabaseFailures() {}

  /** The same call can succeed later, with nothing changed in Turboprop or in its schema. */
  public static boolean isOutage(Throwable failure) {
    return hasState(failure, OUTAGES)
        || causes(failure).anyMatch(DatabaseFailures::isConnectionFailure);
  }

  /** PostgreSQL has rejected the values, and would do so again. */
  public static boolean isFaultOfTheData(Throwable failure) {
    return !isOutage(failure) && hasState(failure, FAULTS_OF_THE_DATA);
  }

  /**
   * An outage, or any other failure of the server or its driver that the data did not cause, such
   * as a right that was revoked. An operator can mend those, so no record is given up for one.
   */
  public static boolean isFaultOfTheDatabase(Throwable failure) {
    return isOutage(failure)
        || (!isFaultOfTheData(failure)
            && causes(failure).anyMatch(cause -> isUntyped(cause) || !stateOf(cause).isEmpty()));
  }

  public static boolean hasState(Throwable failure, String sqlState) {
    return hasState(failure, List.of(sqlState));
  }

  private static boolean hasState(Throwable failure, List<String> prefixes) {
    return causes(failure).anyMatch(cause -> startsWithAny(stateOf(cause), prefixes));
  }

  /** Hibernate replaces the driver's exception with a JDBC one. */
  private static String stateOf(Throwable cause) {
    if (cause instanceof DatabaseException error) {
      return Objects.requireNonNullElse(error.getSqlState(), "");
    }
    return cause instanceof SQLException error
        ? Objects.requireNonNullElse(error.getSQLState(), "")
        : "";
  }

  private static boolean isConnectionFailure(Throwable cause) {
    return cause instanceof DatabaseUnavailable
        || cause instanceof ClosedConnectionException
        || cause instanceof SocketException
        || cause instanceof UnknownHostException
        || cause instanceof ClosedChannelException
        || (isUntyped(cause) && startsWithAny(String.valueOf(cause.getMessage()), UNTYPED_OUTAGES));
  }

  private static boolean isUntyped(Throwable cause) {
    return cause instanceof VertxException || cause instanceof NoStackTraceThrowable;
  }

  private static boolean startsWithAny(String text, List<String> prefixes) {
    return prefixes.stream().anyMatch(text::startsWith);
  }

  private static Stream<Throwable> causes(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
  }
}
