package turboprop.admin.history.cache;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import turboprop.v1.AttemptId;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.CacheWritten;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;

/**
 * Decides the answers to a batch's cache requests, and who holds each lease. Writes take effect
 * first, then releases, then look-ups. The first claim on a key holds the lease and has been told
 * to run. The other claims wait for an answer.
 */
final class CacheDecider {
  record LeaseChanges(
      List<ExecutionEvent> answers, List<LeaseClaim> left, List<LeaseClaim> joined) {}

  private final Map<String, CacheAnswered.Hit> entries;
  private final Map<String, LeaseQueue> lines = new TreeMap<>();
  private final LeaseChanges outcome =
      new LeaseChanges(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());

  private static final class LeaseQueue {
    final Map<LeaseClaimant, LeaseClaim> claims = new LinkedHashMap<>();
    long lastTicket;

    void add(LeaseClaim claim) {
      claims.put(claim.claimant(), claim);
      lastTicket = claim.ticket();
    }

    LeaseClaim first() {
      return claims.values().iterator().next();
    }
  }

  private CacheDecider(Map<String, CacheAnswered.Hit> entries) {
    this.entries = entries;
  }

  /**
   * @param written the writes that took effect
   * @param entries what is stored for the keys concerned, this batch's writes included
   * @param claims the whole line of each key that is leased or released, in the order of tickets
   */
  static LeaseChanges decide(
      CacheRequests requests,
      List<CacheRequests.Write> written,
      Map<String, CacheAnswered.Hit> entries,
      List<LeaseClaim> claims) {
    CacheDecider decider = new CacheDecider(entries);
    Set<CacheRequests.Write> won = new HashSet<>(written);
    requests.writes().stream()
        .filter(write -> write.request().getWantsAnswer())
        .forEach(write -> decider.confirm(write, won));
    claims.forEach(claim -> decider.lineFor(claim.key()).add(claim));
    decider.lines.forEach((key, line) -> decider.advance(key, line, requests));
    requests.lookups().forEach(lookup -> decider.lookUp(lookup, requests));
    return decider.outcome;
  }

  /** One write per key, in the order of the keys: the last that overwrites, or else the first. */
  static Collection<CacheRequests.Write> winners(List<CacheRequests.Write> writes) {
    Map<String, CacheRequests.Write> byKey = new TreeMap<>();
    for (CacheRequests.Write write : writes) {
      if (write.request().getAsksAgain()) {
        continue;
      }
      byKey.merge(
          write.request().getKey(),
          write,
          (first, next) -> next.request().getOverwrite() ? next : first);
    }
    return byKey.values();
  }

  private void confirm(CacheRequests.Write write, Set<CacheRequests.Write> won) {
    CacheWriteRequested request = write.request();
    CacheWritten.Builder answer =
        CacheWritten.newBuilder()
            .setRequester(request.getRequester())
            .setWon(
                request.getAsksAgain()
                    ? write.entry().equals(entries.get(request.getKey()))
                    : won.contains(write));
    outcome
        .answers()
        .add(
            ExecutionEvent.newBuilder()
                .setExecution(write.execution())
                .setCacheWritten(answer)
                .build());
  }

  private void advance(String key, LeaseQueue line, CacheRequests requests) {
    LeaseClaim holder = line.first();
    CacheAnswered.Hit hit = entries.get(key);
    for (Iterator<LeaseClaim> claims = line.claims.values().iterator(); claims.hasNext(); ) {
      LeaseClaim claim = claims.next();
      boolean released = requests.releases(claim.claimant());
      boolean served = !released && hit != null && claim.ticket() != holder.ticket();
      if (served) {
        answer(claim.execution(), claim.requester(), hit);
      }
      if (released || served) {
        claims.remove();
        outcome.left().add(claim);
      }
    }
    if (!line.claims.isEmpty() && line.first().ticket() != holder.ticket()) {
      answer(line.first().execution(), line.first().requester(), null);
    }
  }

  private void lookUp(CacheRequests.Lookup lookup, CacheRequests requests) {
    String key = lookup.request().getKey();
    AttemptId requester = lookup.request().getRequester();
    CacheAnswered.Hit hit =
        CacheRequests.keysOf(lookup.request())
            .filter(entries::containsKey)
            .findFirst()
            .map(entries::get)
            .orElse(null);
    if (hit != null || !lookup.request().getSerialize()) {
      answer(lookup.execution(), requester, hit);
      return;
    }
    LeaseClaimant claimant = LeaseClaimant.of(lookup.executionId(), requester);
    if (requests.releases(claimant)) {
      return;
    }
    LeaseQueue line = lineFor(key);
    if (!line.claims.containsKey(claimant)) {
      LeaseClaim claim =
          new LeaseClaim(
              key, line.lastTicket + 1, lookup.executionId(), lookup.execution(), requester);
      line.add(claim);
      outcome.joined().add(claim);
    }
    if (line.first().claimant().equals(claimant)) {
      answer(lookup.execution(), requester, null);
    }
  }

  private LeaseQueue lineFor(String key) {
    return lines.computeIfAbsent(key, unused -> new LeaseQueue());
  }

  private void answer(ExecutionRef to, AttemptId requester, CacheAnswered.@Nullable Hit hit) {
    CacheAnswered.Builder answer = CacheAnswered.newBuilder().setRequester(requester);
    if (hit != null) {
      answer.setHit(hit);
    }
    outcome
        .answers()
        .add(ExecutionEvent.newBuilder().setExecution(to).setCacheAnswered(answer).build());
  }

  /** A place in the queue for a key's lease. The lowest ticket holds the lease. */
  record LeaseClaim(
      String key, long ticket, long executionId, ExecutionRef execution, AttemptId requester) {

    LeaseClaimant claimant() {
      return LeaseClaimant.of(executionId, requester);
    }
  }
}
