package turboprop.admin.launch.schedule;

import com.google.protobuf.Timestamp;
import flyteidl.admin.Sort;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.Optional;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.listing.Fields;
import turboprop.admin.base.listing.ListSchema;
import turboprop.admin.base.listing.Page;
import turboprop.v1.ListSchedulesRequest;
import turboprop.v1.ListSchedulesResponse;
import turboprop.v1.MutinyTurbopropServiceGrpc.TurbopropServiceImplBase;
import turboprop.v1.ScheduleStatus;
import turboprop.workflow.Times;

@Singleton
@Typed(RpcProvider.class)
final class ScheduleRpcs extends TurbopropServiceImplBase implements RpcProvider {
  private static final ListSchema SCHEDULES =
      ListSchema.of(
          "schedule",
          "admin.schedules s join admin.launch_plans l on l.id = s.launch_plan_id",
          Fields.of(),
          "l.project, l.domain, l.name");
  private static final String COLUMNS = "s.*, l.project, l.domain, l.name, l.version";

  private final Pool pool;

  ScheduleRpcs(@ReactiveDataSource("admin") Pool pool) {
    this.pool = pool;
  }

  @Override
  public Uni<ListSchedulesResponse> listSchedules(ListSchedulesRequest request) {
    int limit = request.getLimit() == 0 ? Integer.MAX_VALUE : request.getLimit();
    var query =
        SCHEDULES
            .query("", Sort.getDefaultInstance(), limit, request.getToken())
            .whereVisible("l.project", Caller.current().permissions())
            .whereGiven("l.project", request.getProject())
            .whereGiven("l.domain", request.getDomain());
    return Page.fetch(pool, query, COLUMNS, ScheduleRpcs::read)
        .map(
            page ->
                ListSchedulesResponse.newBuilder()
                    .addAllSchedules(page.items())
                    .setToken(page.token())
                    .build());
  }

  private static ScheduleStatus read(Row row) {
    var status =
        ScheduleStatus.newBuilder()
            .setLaunchPlan(ScheduleTable.planOf(row))
            .setSchedule(ScheduleTable.scheduleOf(row))
            .setLastError(row.getString("last_error"));
    time(row, "next_tick").ifPresent(status::setNextTick);
    time(row, "last_tick").ifPresent(status::setLastTick);
    time(row, "resumed_at").ifPresent(status::setResumedAt);
    return status.build();
  }

  private static Optional<Timestamp> time(Row row, String column) {
    return Optional.ofNullable(row.getOffsetDateTime(column))
        .map(time -> Times.timestamp(time.toInstant()));
  }
}
