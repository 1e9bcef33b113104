package turboprop.admin.edge.access;

import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.edge.grpc.RpcAuthorizer;

/**
 * What each RPC needs of its caller. The entries are in {@link RpcRuleList}. Immutable once built.
 */
public final class RpcRules implements RpcAuthorizer {
  private final Set<String> open = new HashSet<>();
  private final Map<String, Function<Message, Stream<RequiredRole>>> needs = new HashMap<>();

  private RpcRules() {}

  public static RpcRules forStore(String storeRoot) {
    RpcRules rules = new RpcRules();
    new RpcRuleList(rules, storeRoot).write();
    return rules;
  }

  /** It looks nothing up, so a refusal does not reveal whether the thing asked for exists. */
  @Override
  public void check(String fullMethodName, Message request, Identity identity) {
    if (isOpen(fullMethodName)) {
      return;
    }
    if (!identity.isSignedIn()) {
      throw new Unauthenticated("Sign in: this call needs a token");
    }
    var rule = needs.get(fullMethodName);
    if (rule == null) {
      throw new PermissionDenied("No role may call " + fullMethodName);
    }
    String action = fullMethodName.substring(fullMethodName.indexOf('/') + 1);
    rule.apply(request).forEach(need -> need.require(action, identity));
  }

  boolean isOpen(String fullMethodName) {
    return open.contains(fullMethodName);
  }

  boolean covers(String fullMethodName) {
    return isOpen(fullMethodName) || needs.containsKey(fullMethodName);
  }

  void anyone(MethodDescriptor<?, ?> method) {
    open.add(method.getFullMethodName());
  }

  <Q extends Message> void signedIn(MethodDescriptor<Q, ?> method) {
    all(method, request -> Stream.empty());
  }

  <Q extends Message> void everywhere(Role role, MethodDescriptor<Q, ?> method) {
    all(method, request -> Stream.of(RequiredRole.everywhere(role)));
  }

  <Q extends Message> void in(
      Role role, MethodDescriptor<Q, ?> method, Function<Q, String> project) {
    all(method, request -> Stream.of(new RequiredRole(role, project.apply(request))));
  }

  @SuppressWarnings("unchecked") // A method is only ever called with its own type of request.
  <Q extends Message> void all(
      MethodDescriptor<Q, ?> method, Function<Q, Stream<RequiredRole>> rule) {
    if (needs.put(method.getFullMethodName(), request -> rule.apply((Q) request)) != null) {
      throw new IllegalStateException(method.getFullMethodName() + " has two rules");
    }
  }
}
