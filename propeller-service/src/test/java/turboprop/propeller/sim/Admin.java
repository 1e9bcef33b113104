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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import turboprop.propeller.engine.EngineEvent;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.v1.AbortRequested;
import turboprop.v1.Access;
import turboprop.v1.AttemptId;
import turboprop.v1.BlobRef;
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
import turboprop.v1.SignalRequested;
import turboprop.v1.SignalSet;
import turboprop.v1.SignalUnset;
import turboprop.v1.StatusCheck;
import turboprop.v1.Transition;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;

/** Stands in for admin: launches, children and signals. */
public final class Admin {
  record Requester(History execution, AttemptId id) {}

  final Checks checks;

  private final World world;
  private final Map<String, History> executions = new LinkedHashMap<>();
  private final Map<String, BlobRef> closures = new HashMap<>();
  private final Map<String, Requester> parents = new LinkedHashMap<>();
  private final Map<String, ChildEnded> childEnds = new HashMap<>();
  private final Cache cache = new Cache(this);
  private final Map<History, Map<String, SignalSet>> signalsSet = new HashMap<>();
  private final Map<History, List<History>> eagerChildren = new HashMap<>();
  private String project = "p";
  private Optional<Access> access = Optional.empty();
  private Duration childDelay = Duration.ZERO;
  private UnaryOperator<CompiledWorkflowClosure> edit = UnaryOperator.identity();

  Admin(World world) {
    this.world = world;
    checks = new Checks(world);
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
    Data inputs = world.toData(LiteralMap.newBuilder().putLiterals("x", Literals.of(x)).build());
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
    checks.onAborted(execution, abort.getCause());
    abort.setInfo(execution.accepted.getInfo()).setNextSequence(1);
    send(execution, ExecutionEvent.newBuilder().setAbortRequested(abort));
  }

  public void signal(History execution, String id, Literal value) {
    if (signalsOf(execution).containsKey(id)) {
      return;
    }
    Data data = world.toData(LiteralMap.newBuilder().putLiterals("value", value).build());
    SignalSet.Builder set =
        SignalSet.newBuilder()
            .setSignalId(id)
            .setValue(data)
            .setSetAt(Times.timestamp(world.now()));
    signalsOf(execution).put(id, set.build());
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
    checks.checkAllEnded();
    cache.checkAllReleased();
  }

  void expectLostState() {
    executions.values().forEach(execution -> execution.hasLostState = true);
  }

  StatusCheck.Builder stillOpenFor(History execution) {
    StatusCheck.Builder check =
        StatusCheck.newBuilder().addAllSetSignals(signalsOf(execution).keySet());
    parents.values().stream()
        .filter(parent -> parent.execution().equals(execution))
        .forEach(parent -> check.addOpenChildren(parent.id()));
    cache.listClaims(execution, check);
    return check;
  }

  void onTransition(Transition transition) {
    History from = execution(transition.getExecution().getRef().getId());
    from.add(transition);
    if (world.loses(transition) || !checks.record(from, transition)) {
      return;
    }
    switch (transition.getKindCase()) {
      case EXECUTION_CHANGED -> onChanged(from, transition.getExecutionChanged());
      case NODE_CHANGED -> {
        if (History.isFinal(transition.getNodeChanged().getPhase())) {
          cache.release(
              from,
              AttemptId.newBuilder().setNodeId(transition.getNodeChanged().getNodeId()).build());
        }
      }
      case ELEMENT_CHANGED -> {
        if (transition.getElementChanged().getSettled()) {
          cache.release(from, History.withoutAttempt(transition.getElementChanged().getId()));
        }
      }
      case CHILD_LAUNCH_REQUESTED -> launchChild(from, transition.getChildLaunchRequested());
      case CHILD_ABORT_REQUESTED -> abortChild(from, transition.getChildAbortRequested());
      case SIGNAL_REQUESTED -> onGate(from, transition.getSignalRequested());
      case STATUS_CHECKED ->
          transition.getStatusChecked().getReleasedList().forEach(id -> cache.release(from, id));
      case LAUNCH_PLANS_REQUESTED -> resolve(from, transition.getLaunchPlansRequested());
      case CACHE_LOOKUP_REQUESTED -> cache.lookUp(from, transition.getCacheLookupRequested());
      case CACHE_WRITE_REQUESTED -> cache.write(from, transition.getCacheWriteRequested());
      case EAGER_CHILDREN_ABORT_REQUESTED ->
          abortEager(from, transition.getEagerChildrenAbortRequested().getRequester());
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
    checks.onLaunched(history);
    Optional<WorkflowPlan> plan =
        world.chaos(3) ? Optional.empty() : Optional.of(world.store.plan(closure));
    ExecutionEvent event =
        ExecutionEvent.newBuilder().setExecution(ref).setAccepted(accepted).build();
    Duration delay = parents.containsKey(name) ? childDelay : Duration.ZERO;
    world.at(
        world.now().plus(delay),
        () -> world.send(history.ref(), new EngineEvent.FromAdmin(event, plan)));
    return history;
  }

  private void onGate(History from, SignalRequested request) {
    String id = request.getSignalId();
    SignalSet set = signalsOf(from).get(id);
    Literal answer = world.catalog.answers.get(id);
    if (set != null) {
      send(from, ExecutionEvent.newBuilder().setSignalSet(set));
    } else if (answer != null) {
      signal(from, id, answer);
    } else if (request.hasOverdueGate()) {
      SignalUnset.Builder unset = SignalUnset.newBuilder().setRequester(request.getOverdueGate());
      send(from, ExecutionEvent.newBuilder().setSignalUnset(unset));
    }
  }

  private Map<String, SignalSet> signalsOf(History execution) {
    return signalsSet.computeIfAbsent(execution, unused -> new LinkedHashMap<>());
  }

  private void abortChild(History parent, ChildAbortRequested request) {
    History child = executions.get(request.getName());
    if (child == null) {
      ChildEnded.Builder none = ChildEnded.newBuilder().setRequester(request.getRequester());
      send(parent, ExecutionEvent.newBuilder().setChildEnded(none));
      return;
    }
    AbortRequested.Builder abort = AbortRequested.newBuilder().setCause("Its parent stopped");
    if (request.hasDeadline()) {
      abort.setDeadline(request.getDeadline());
    }
    abort(child, abort);
    repeatEnd(parent, request.getName());
  }

  private void repeatEnd(History parent, String child) {
    Optional.ofNullable(childEnds.get(child))
        .ifPresent(end -> send(parent, ExecutionEvent.newBuilder().setChildEnded(end)));
  }

  private void launchChild(History parent, ChildLaunchRequested request) {
    Requester requester = new Requester(parent, request.getRequester());
    if (requester.equals(parents.get(request.getName()))
        || childEnds.containsKey(request.getName())) {
      repeatEnd(parent, request.getName());
      return;
    }
    String plan = request.getLaunchPlan().getName();
    if (world.catalog.unregistered.contains(plan)) {
      ChildEnded.Builder refused = ChildEnded.newBuilder().setRequester(request.getRequester());
      refused.getErrorBuilder().setMessage("No launch plan " + plan);
      send(parent, ExecutionEvent.newBuilder().setChildEnded(refused));
      return;
    }
    parents.put(request.getName(), requester);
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
    if (!execution.hasLostState) {
      world.gateway.checkIdle(execution.ref());
    }
    cache.releaseAll(execution);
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
      childEnds.put(execution.ref().getId().getName(), ended.build());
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

  void send(History to, ExecutionEvent.Builder event) {
    world.send(
        to.ref(),
        new EngineEvent.FromAdmin(event.setExecution(to.ref()).build(), Optional.empty()));
  }

  /** Gives every entry outputs of the wrong type, as a release without the check could. */
  public void spoilCache() {
    cache.spoil();
  }
}
