package turboprop.propeller.sim;

import static turboprop.propeller.sim.World.check;

import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import turboprop.propeller.engine.Input;
import turboprop.propeller.engine.plan.Plan;
import turboprop.v1.AbortRequested;
import turboprop.v1.Access;
import turboprop.v1.AttemptId;
import turboprop.v1.BlobRef;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheLookupRequested;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.CacheWritten;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.ChildEnded;
import turboprop.v1.ChildLaunchRequested;
import turboprop.v1.Data;
import turboprop.v1.EagerChildrenEnded;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchPlansRequested;
import turboprop.v1.LaunchPlansResolved;
import turboprop.v1.RunSettings;
import turboprop.v1.SignalSet;
import turboprop.v1.SignalUnset;
import turboprop.v1.Transition;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;

/** Stands in for admin: launches, children, signals and the cache with its leases. */
public final class Admin {
  private record Requester(History execution, AttemptId id) {}

  private final World world;
  private final Map<String, History> executions = new LinkedHashMap<>();
  private final Map<String, BlobRef> closures = new HashMap<>();
  private final Map<String, Requester> parents = new HashMap<>();
  private final Map<String, CacheAnswered.Hit> cache = new HashMap<>();

  /** By key: the holder of the lease, and then those who wait for it. */
  private final Map<String, List<Requester>> leases = new HashMap<>();

  private final Map<Requester, String> leaseKeys = new HashMap<>();
  private final Map<String, Set<String>> signalsSet = new HashMap<>();
  private final Map<History, List<History>> eagerChildren = new HashMap<>();
  private String project = "p";
  private Optional<Access> access = Optional.empty();
  private Duration childDelay = Duration.ZERO;
  private UnaryOperator<CompiledWorkflowClosure> edit = UnaryOperator.identity();

  Admin(World world) {
    this.world = world;
  }

  /** For what a {@link Flow} cannot say. */
  public void editWorkflows(UnaryOperator<CompiledWorkflowClosure> change) {
    edit = change;
  }

  /** From now on executions run in this project. Every flow is registered in "p". */
  public void moveTo(String home) {
    project = home;
  }

  /** From now on sign-in is on, and the launcher may view these projects. */
  public void signIn(String... viewable) {
    access = Optional.of(Access.newBuilder().addAllViewableProjects(List.of(viewable)).build());
  }

  public History launch(Flow flow, long x, RunSettings settings) {
    Data inputs = world.carry(LiteralMap.newBuilder().putLiterals("x", Literals.of(x)).build());
    return start("e" + executions.size(), flow, inputs, settings, Optional.empty());
  }

  public History recover(History old) {
    ExecutionAccepted was = old.accepted;
    return start(
        "e" + executions.size(), old.flow, was.getInputs(), was.getSettings(), Optional.of(old));
  }

  /** As an eager task of the parent would. */
  public History launchEagerly(History parent, Flow flow) {
    History child = launch(flow, 1, RunSettings.getDefaultInstance());
    eagerChildren.computeIfAbsent(parent, unused -> new ArrayList<>()).add(child);
    return child;
  }

  public void abort(History execution, String cause) {
    abort(execution, AbortRequested.newBuilder().setCause(cause));
  }

  private void abort(History execution, AbortRequested.Builder abort) {
    abort.setInfo(execution.accepted.getInfo()).setNextSequence(1);
    send(execution, ExecutionEvent.newBuilder().setAbortRequested(abort));
  }

  public void signal(History execution, String id, Literal value) {
    if (!signalsSet.computeIfAbsent(execution.ref().getUid(), uid -> new HashSet<>()).add(id)) {
      return;
    }
    Data data = world.carry(LiteralMap.newBuilder().putLiterals("value", value).build());
    SignalSet.Builder set =
        SignalSet.newBuilder()
            .setSignalId(id)
            .setValue(data)
            .setSetAt(Times.timestamp(world.now()));
    send(execution, ExecutionEvent.newBuilder().setSignalSet(set));
  }

  public History execution(WorkflowExecutionIdentifier id) {
    return Optional.ofNullable(executions.get(id.getName())).orElseThrow();
  }

  /** From now on, a child's acceptance takes a day to reach propeller. */
  public void withholdChildren() {
    childDelay = Duration.ofDays(1);
  }

  public void unregister(String launchPlan) {
    world.catalog.unregistered.add(launchPlan);
  }

  void checkAllEnded() {
    executions.values().forEach(e -> check(e.hasEnded(), "Stuck:", e.ref().getUid(), e.phases()));
    check(leaseKeys.isEmpty(), "Leases were never released:", leaseKeys);
  }

  void onTransition(Transition transition) {
    History from = execution(transition.getExecution().getRef().getId());
    from.add(transition);
    switch (transition.getKindCase()) {
      case EXECUTION_CHANGED -> onChanged(from, transition.getExecutionChanged());
      case NODE_CHANGED -> {
        if (History.isFinal(transition.getNodeChanged().getPhase())) {
          release(
              from,
              AttemptId.newBuilder().setNodeId(transition.getNodeChanged().getNodeId()).build());
        }
      }
      case ELEMENT_CHANGED -> {
        if (transition.getElementChanged().getSettled()) {
          release(from, History.withoutAttempt(transition.getElementChanged().getId()));
        }
      }
      case CHILD_LAUNCH_REQUESTED -> launchChild(from, transition.getChildLaunchRequested());
      case CHILD_ABORT_REQUESTED -> {
        ChildAbortRequested request = transition.getChildAbortRequested();
        AbortRequested.Builder abort = AbortRequested.newBuilder().setCause("Its parent stopped");
        if (request.hasDeadline()) {
          abort.setDeadline(request.getDeadline());
        }
        Optional.ofNullable(executions.get(request.getName()))
            .ifPresent(child -> abort(child, abort));
      }
      case LAUNCH_PLANS_REQUESTED -> resolve(from, transition.getLaunchPlansRequested());
      case CACHE_LOOKUP_REQUESTED -> lookUp(from, transition.getCacheLookupRequested());
      case CACHE_WRITE_REQUESTED -> write(from, transition.getCacheWriteRequested());
      case EAGER_CHILDREN_ABORT_REQUESTED ->
          abortEager(from, transition.getEagerChildrenAbortRequested().getRequester());
      case SIGNAL_REQUESTED -> {
        String id = transition.getSignalRequested().getSignalId();
        Optional.ofNullable(world.catalog.answers.get(id))
            .ifPresent(value -> signal(from, id, value));
        if (transition.getSignalRequested().hasOverdueGate()
            && !signalsSet.getOrDefault(from.ref().getUid(), Set.of()).contains(id)) {
          AttemptId gate = transition.getSignalRequested().getOverdueGate();
          send(
              from,
              ExecutionEvent.newBuilder()
                  .setSignalUnset(SignalUnset.newBuilder().setRequester(gate)));
        }
      }
      case ATTEMPT_CHANGED -> world.gateway.checkParallelism(from);
      case BUDGET_OVERRUN, KIND_NOT_SET -> {}
    }
  }

  private History start(
      String name, Flow flow, Data inputs, RunSettings settings, Optional<History> recovers) {
    WorkflowExecutionIdentifier.Builder id =
        WorkflowExecutionIdentifier.newBuilder().setProject(project).setDomain("d").setName(name);
    ExecutionRef.Builder ref = ExecutionRef.newBuilder().setId(id).setUid(name).setCluster("c");
    BlobRef closure =
        closures.computeIfAbsent(
            flow.name(),
            unused -> world.store.write(edit.apply(world.catalog.compile(flow)).toByteString()));
    ExecutionAccepted.Builder accepted =
        ExecutionAccepted.newBuilder()
            .setInfo(ExecutionInfo.newBuilder().setRef(ref))
            .setNextSequence(1)
            .setWorkflow(closure)
            .setInputs(inputs)
            .setSettings(settings);
    access.ifPresent(accepted::setAccess);
    recovers.ifPresent(
        old -> accepted.setRecovery(world.store.write(old.manifest().toByteString())));
    History history = new History(flow, accepted.build(), world.store);
    check(executions.put(name, history) == null, "Launched twice:", name);
    Optional<Plan> plan =
        world.chaos(3) ? Optional.empty() : Optional.of(world.store.plan(closure));
    ExecutionEvent event =
        ExecutionEvent.newBuilder().setExecution(ref).setAccepted(accepted).build();
    Duration delay = parents.containsKey(name) ? childDelay : Duration.ZERO;
    world.at(
        world.now().plus(delay), () -> world.send(history.ref(), new Input.FromAdmin(event, plan)));
    return history;
  }

  private void launchChild(History parent, ChildLaunchRequested request) {
    String plan = request.getLaunchPlan().getName();
    if (world.catalog.unregistered.contains(plan)) {
      ChildEnded.Builder refused = ChildEnded.newBuilder().setRequester(request.getRequester());
      refused.getErrorBuilder().setMessage("No launch plan " + plan);
      send(parent, ExecutionEvent.newBuilder().setChildEnded(refused));
      return;
    }
    parents.put(request.getName(), new Requester(parent, request.getRequester()));
    start(
        request.getName(),
        Optional.ofNullable(world.catalog.launchPlans.get(plan)).orElseThrow(),
        request.getInputs(),
        parent.accepted.getSettings(),
        Optional.ofNullable(executions.get(request.getRecoverFrom().getName())));
  }

  private void onChanged(History execution, ExecutionChanged change) {
    if (!execution.hasEnded()) {
      return;
    }
    world.gateway.checkIdle(execution.ref());
    Requester parent = parents.remove(execution.ref().getId().getName());
    if (parent != null) {
      check(!parent.execution().hasEnded(), "A child outlived its parent:", execution.ref());
      ChildEnded.Builder ended =
          ChildEnded.newBuilder()
              .setRequester(parent.id())
              .setPhase(change.getPhase())
              .setInDoubt(change.getInDoubt())
              .setEndedAt(Times.timestamp(world.now()));
      if (change.getPhase() == WorkflowExecution.Phase.SUCCEEDED) {
        ended.setOutputs(change.getOutputs());
      } else {
        ended.setError(change.getError());
      }
      send(parent.execution(), ExecutionEvent.newBuilder().setChildEnded(ended));
    }
  }

  private void resolve(History from, LaunchPlansRequested request) {
    BlobRef found =
        world.store.write(world.catalog.interfaces(request.getLaunchPlansList()).toByteString());
    send(
        from,
        ExecutionEvent.newBuilder()
            .setLaunchPlansResolved(
                LaunchPlansResolved.newBuilder()
                    .setRequester(request.getRequester())
                    .setInterfaces(found)));
  }

  private void lookUp(History from, CacheLookupRequested request) {
    Requester requester = new Requester(from, request.getRequester());
    Optional<String> readOnly =
        request.getReadOnlyKeysList().stream().filter(cache::containsKey).findFirst();
    if (readOnly.isPresent() && !cache.containsKey(request.getKey())) {
      answer(requester, readOnly.get());
      return;
    }
    if (request.getSerialize() && !cache.containsKey(request.getKey())) {
      List<Requester> line = leases.computeIfAbsent(request.getKey(), key -> new ArrayList<>());
      line.add(requester);
      leaseKeys.put(requester, request.getKey());
      if (line.size() > 1) {
        return;
      }
    }
    answer(requester, request.getKey());
  }

  private void write(History from, CacheWriteRequested request) {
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
    send(from, ExecutionEvent.newBuilder().setCacheWritten(answer));
  }

  private void abortEager(History parent, AttemptId requester) {
    List<History> children = eagerChildren.getOrDefault(parent, List.of());
    children.forEach(child -> abort(child, "Its eager task ended"));
    if (children.stream().allMatch(History::hasEnded)) {
      EagerChildrenEnded.Builder ended =
          EagerChildrenEnded.newBuilder()
              .setRequester(requester)
              .setInDoubt(children.stream().anyMatch(History::isInDoubt));
      send(parent, ExecutionEvent.newBuilder().setEagerChildrenEnded(ended));
    }
  }

  private void release(History from, AttemptId id) {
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
    send(requester.execution(), ExecutionEvent.newBuilder().setCacheAnswered(answer));
  }

  private void send(History to, ExecutionEvent.Builder event) {
    world.send(
        to.ref(), new Input.FromAdmin(event.setExecution(to.ref()).build(), Optional.empty()));
  }
}
