package turboprop.cli.importer;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import turboprop.cli.CommandException;
import turboprop.cli.connection.AdminChannels;

/**
 * The source or the target of an import. A call throws {@link CopyException} if the server rejects
 * that one request, and {@link CommandException} if the server cannot be used at all.
 */
record FlyteBackend(String name, Channel channel) {
  static final int PAGE_SIZE = 100;

  private static final int DEADLINE_SECONDS = 120;
  private static final int TRIES = 4;
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);

  <Q, A extends Message> A call(MethodDescriptor<Q, A> method, Q request) {
    return unless(method, request).orElseThrow();
  }

  /** Empty if the server does not have the entity, or does not implement the method. */
  <Q, A extends Message> Optional<A> find(MethodDescriptor<Q, A> method, Q request) {
    return unless(method, request, Status.Code.NOT_FOUND, Status.Code.UNIMPLEMENTED);
  }

  /** Also succeeds if an identical entity exists already. */
  <Q, A extends Message> void create(MethodDescriptor<Q, A> method, Q request) {
    unless(method, request, Status.Code.ALREADY_EXISTS);
  }

  /** Reads every page of a list. Each of Flyte's list answers has the field {@code token}. */
  <Q, A extends Message, T> void forEach(
      MethodDescriptor<Q, A> method,
      Function<String, Q> requestWithToken,
      Function<A, List<T>> items,
      Consumer<T> each) {
    Set<String> seen = new HashSet<>();
    String token = "";
    do {
      A page = call(method, requestWithToken.apply(token));
      items.apply(page).forEach(each);
      token = (String) page.getField(page.getDescriptorForType().findFieldByName("token"));
      if (!seen.add(token)) {
        throw new CopyException(
            "a list never ends, because the server gives the same page token twice");
      }
    } while (!token.isEmpty());
  }

  /** Empty if the call ends in an expected code. Every request of an import is safe to repeat. */
  private <Q, A extends Message> Optional<A> unless(
      MethodDescriptor<Q, A> method, Q request, Status.Code... expected) {
    var deep = AdminChannels.withDeepAnswers(method);
    for (int tries = 1; ; tries++) {
      try {
        var options = CallOptions.DEFAULT.withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS);
        return Optional.of(ClientCalls.blockingUnaryCall(channel, deep, options, request));
      } catch (StatusRuntimeException e) {
        if (List.of(expected).contains(e.getStatus().getCode())) {
          return Optional.empty();
        }
        if (tries == TRIES || e.getStatus().getCode() != Status.Code.UNAVAILABLE) {
          throw failure(e.getStatus());
        }
        Uninterruptibles.sleepUninterruptibly(FIRST_PAUSE.multipliedBy(tries));
      }
    }
  }

  private RuntimeException failure(Status status) {
    String detail =
        ImportReport.printable(
            Objects.requireNonNullElse(status.getDescription(), status.getCode().name()));
    Throwable cause = status.getCause();
    return switch (status.getCode()) {
      case UNAVAILABLE ->
          new CommandException(
              "Cannot reach %s: %s".formatted(name, cause == null ? detail : cause.getMessage()));
      case DEADLINE_EXCEEDED ->
          new CommandException(
              "%s gave no answer within %d seconds".formatted(name, DEADLINE_SECONDS));
      case UNAUTHENTICATED ->
          new CommandException("%s wants a valid token: %s".formatted(name, detail));
      default -> new CopyException("%s says: %s".formatted(name, detail));
    };
  }
}
