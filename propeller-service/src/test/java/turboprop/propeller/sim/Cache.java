package turboprop.propeller.sim;

import static turboprop.propeller.sim.World.check;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.propeller.sim.Admin.Requester;
import turboprop.v1.AttemptId;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheLookupRequested;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.CacheWritten;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.StatusCheck;
import turboprop.workflow.types.Literals;

/** Stands in for admin's cache, with its leases. */
final class Cache {
  private final Admin admin;
  private final Map<String, CacheAnswered.Hit> cache = new HashMap<>();

  /** By key: the holder of the lease, and then those who wait for it. */
  private final Map<String, List<Requester>> leases = new HashMap<>();

  private final Map<Requester, String> leaseKeys = new LinkedHashMap<>();

  Cache(Admin admin) {
    this.admin = admin;
  }

  void checkAllReleased() {
    check(leaseKeys.isEmpty(), "Leases were never released:", leaseKeys);
  }

  void listClaims(History execution, StatusCheck.Builder check) {
    for (Requester claimant : claimantsOf(execution)) {
      if (leases.getOrDefault(leaseKeys.get(claimant), List.of()).indexOf(claimant) == 0) {
        check.addLeaseHolders(claimant.id());
      } else {
        check.addLeaseWaiters(claimant.id());
      }
    }
  }

  void spoil() {
    cache.replaceAll(
        (key, hit) -> {
          var spoilt = hit.toBuilder();
          for (String name : hit.getOutputs().getInline().getLiteralsMap().keySet()) {
            spoilt.getOutputsBuilder().getInlineBuilder().putLiterals(name, Literals.of("text"));
          }
          return spoilt.build();
        });
  }

  void releaseAll(History execution) {
    claimantsOf(execution).forEach(claimant -> release(execution, claimant.id()));
  }

  private List<Requester> claimantsOf(History execution) {
    return leaseKeys.keySet().stream().filter(each -> each.execution().equals(execution)).toList();
  }

  void lookUp(History from, CacheLookupRequested request) {
    Requester requester = new Requester(from, request.getRequester());
    Optional<String> readOnly =
        request.getReadOnlyKeysList().stream().filter(cache::containsKey).findFirst();
    if (readOnly.isPresent() && !cache.containsKey(request.getKey())) {
      answer(requester, readOnly.get());
      return;
    }
    if (request.getSerialize() && !cache.containsKey(request.getKey())) {
      List<Requester> line = leases.computeIfAbsent(request.getKey(), key -> new ArrayList<>());
      if (leaseKeys.put(requester, request.getKey()) == null) {
        line.add(requester);
      }
      if (!line.get(0).equals(requester)) {
        return;
      }
    }
    answer(requester, request.getKey());
  }

  void write(History from, CacheWriteRequested request) {
    CacheAnswered.Hit entry =
        CacheAnswered.Hit.newBuilder()
            .setOutputs(request.getOutputs())
            .setCatalogKey(request.getCatalogKey())
            .build();
    if (!request.getAsksAgain()
        && (request.getOverwrite() || !cache.containsKey(request.getKey()))) {
      cache.put(request.getKey(), entry);
    }
    CacheWritten.Builder answer =
        CacheWritten.newBuilder()
            .setRequester(request.getRequester())
            .setWon(entry.equals(cache.get(request.getKey())));
    admin.send(from, ExecutionEvent.newBuilder().setCacheWritten(answer));
  }

  void release(History from, AttemptId id) {
    Requester requester = new Requester(from, id);
    String key = leaseKeys.remove(requester);
    if (key != null) {
      List<Requester> line = Optional.ofNullable(leases.get(key)).orElseThrow();
      boolean held = line.get(0).equals(requester);
      line.remove(requester);
      if (held && !line.isEmpty()) {
        answer(line.get(0), key);
      }
    }
  }

  private void answer(Requester requester, String key) {
    CacheAnswered.Builder answer = CacheAnswered.newBuilder().setRequester(requester.id());
    Optional.ofNullable(cache.get(key)).ifPresent(answer::setHit);
    admin.send(requester.execution(), ExecutionEvent.newBuilder().setCacheAnswered(answer));
  }
}
