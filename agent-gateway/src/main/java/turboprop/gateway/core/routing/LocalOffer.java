package turboprop.gateway.core.routing;

/** What the connectors in the gateway's own Python can do for routing. */
public sealed interface LocalOffer {
  /** They are switched off. */
  LocalOffer NONE = new Served(AgentListing.EMPTY);

  LocalOffer UNASKED = new Unasked();

  /** Asking may start them, so it is left until a task's route depends on the answer. */
  record Unasked() implements LocalOffer {}

  record Served(AgentListing listing) implements LocalOffer {}

  /**
   * @param lasting whether only a change to that Python can help
   */
  record Failed(String cause, boolean lasting) implements LocalOffer {}
}
