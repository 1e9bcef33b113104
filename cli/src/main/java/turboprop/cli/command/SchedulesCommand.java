package turboprop.cli.command;

import flyteidl.admin.Schedule;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.TextTable;
import turboprop.v1.ListSchedulesRequest;
import turboprop.v1.ListSchedulesResponse;
import turboprop.v1.ScheduleStatus;
import turboprop.workflow.Identifiers;

@Command(name = "schedules", description = "Show each active schedule, its ticks and its error.")
public final class SchedulesCommand extends ClientCommand implements Runnable {

  @Override
  public void run() {
    List<ScheduleStatus> schedules = new ArrayList<>();
    var request = ListSchedulesRequest.newBuilder();
    do {
      var page = connection.call(api -> api.listSchedules(request.build()));
      schedules.addAll(page.getSchedulesList());
      request.setToken(page.getToken());
    } while (!request.getToken().isEmpty());
    output.print(
        ListSchedulesResponse.newBuilder().addAllSchedules(schedules).build(),
        () -> render(schedules));
  }

  static String render(List<ScheduleStatus> schedules) {
    if (schedules.isEmpty()) {
      return "No active launch plan has a schedule.";
    }
    var table =
        new TextTable().row("LAUNCH PLAN", "SCHEDULE", "NEXT TICK", "LAST TICK", "LAST ERROR");
    for (ScheduleStatus status : schedules) {
      table.row(
          Identifiers.describe(status.getLaunchPlan()),
          describe(status.getSchedule()),
          DisplayText.of(status.getNextTick()),
          DisplayText.of(status.getLastTick()),
          status.getLastError());
    }
    return table.toString();
  }

  private static String describe(Schedule schedule) {
    if (schedule.hasCronSchedule()) {
      return schedule.getCronSchedule().getSchedule();
    }
    int count = schedule.getRate().getValue();
    String unit = DisplayText.of(schedule.getRate().getUnit());
    return count == 1 ? "every " + unit : "every " + DisplayText.count(count, unit);
  }
}
