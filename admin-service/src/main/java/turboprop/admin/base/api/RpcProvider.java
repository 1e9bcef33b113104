package turboprop.admin.base.api;

/** A bean that answers some of the API's methods. Every such bean is asked once, at start-up. */
public interface RpcProvider {
  void register(Rpcs rpcs);
}
