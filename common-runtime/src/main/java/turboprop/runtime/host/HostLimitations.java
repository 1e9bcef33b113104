package turboprop.runtime.host;

import java.util.List;

/** What this machine lacks for isolating tasks, a sentence each. The gateway provides the bean. */
public record HostLimitations(List<String> sentences) {}
