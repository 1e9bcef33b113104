package turboprop.gateway.core.routing;

/** What the connectors in the gateway's own Python can do for routing. */
public sealed interface LocalOffer {
  /** The name of the local connectors, as a plugin and as a deployment. */
  String NAME = "local-connectors";

  /** The local connectors are switched off. */
  LocalOffer NONE = new Served(AgentListing.EMPTY);

  LocalOffer UNASKED = new Unasked();

  /** Not asked yet. Asking starts a process, so it waits until a route needs the answer. */
  record Unasked() implements LocalOffer {}

  record Served(AgentListing listing) implements LocalOffer {}

  /** The failure is {@code lasting} if only a change to that Python can help. */
  record Failed(String cause, boolean lasting) implements LocalOffer {}
}
