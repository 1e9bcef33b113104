package turboprop.admin.launch.schedule;

import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.catalog.registry.ScheduleStore;
import turboprop.v1.ListSchedulesRequest;
import turboprop.v1.ListSchedulesResponse;
import turboprop.v1.MutinyTurbopropServiceGrpc.TurbopropServiceImplBase;

@Singleton
@Typed(RpcProvider.class)
final class ScheduleRpcs extends TurbopropServiceImplBase implements RpcProvider {

  private final ScheduleStore schedules;

  ScheduleRpcs(ScheduleStore schedules) {
    this.schedules = schedules;
  }

  @Override
  public Uni<ListSchedulesResponse> listSchedules(ListSchedulesRequest request) {
    return schedules
        .list(request, Caller.current().permissions())
        .map(
            page ->
                ListSchedulesResponse.newBuilder()
                    .addAllSchedules(page.items())
                    .setToken(page.token())
                    .build());
  }
}
