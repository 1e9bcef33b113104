package turboprop.runtime.host;

import java.util.List;

/** What this machine lacks to keep tasks apart, a sentence each. A gateway provides the bean. */
public record HostLimitations(List<String> sentences) {}
