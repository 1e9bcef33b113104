package turboprop.admin.history.signal;

import flyteidl.admin.Signal;
import flyteidl.admin.SignalGetOrCreateRequest;
import flyteidl.admin.SignalList;
import flyteidl.admin.SignalListRequest;
import flyteidl.admin.SignalSetRequest;
import flyteidl.admin.SignalSetResponse;
import flyteidl.core.SignalIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.service.MutinySignalServiceGrpc.SignalServiceImplBase;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.store.ExecutionListings;

@Singleton
@Typed(RpcProvider.class)
final class SignalRpcs extends SignalServiceImplBase implements RpcProvider {

  private final Pool pool;
  private final SignalStore signals;

  SignalRpcs(@ReactiveDataSource("admin") Pool pool, SignalStore signals) {
    this.pool = pool;
    this.signals = signals;
  }

  @Override
  public Uni<Signal> getOrCreateSignal(SignalGetOrCreateRequest request) {
    return signals.getOrCreate(request.getId(), request.getType());
  }

  @Override
  public Uni<SignalSetResponse> setSignal(SignalSetRequest request) {
    return signals
        .set(request.getId(), request.getValue())
        .replaceWith(SignalSetResponse.getDefaultInstance());
  }

  @Override
  public Uni<SignalList> listSignals(SignalListRequest request) {
    WorkflowExecutionIdentifier execution = request.getWorkflowExecutionId();
    ListQuery query =
        ExecutionListings.SIGNALS.query(
            request.getFilters(), request.getSortBy(), request.getLimit(), request.getToken());
    ExecutionIds.narrow(query, execution);
    return Page.fetch(pool, query, "s.name, s.type, s.value", row -> row)
        .chain(
            page ->
                Multi.createFrom()
                    .iterable(page.items())
                    .onItem()
                    .transformToUniAndConcatenate(row -> view(execution, row))
                    .collect()
                    .in(SignalList::newBuilder, SignalList.Builder::addSignals)
                    .map(list -> list.setToken(page.token()).build()));
  }

  private Uni<Signal> view(WorkflowExecutionIdentifier execution, Row row) {
    String name = row.getDelegate().getBuffer("name").toString();
    return signals.view(
        SignalIdentifier.newBuilder().setExecutionId(execution).setSignalId(name).build(), row);
  }
}
