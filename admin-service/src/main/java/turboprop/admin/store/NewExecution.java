package turboprop.admin.store;

import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.NotificationList;
import java.util.Map;
import java.util.Optional;
import turboprop.state.v1.ReplyTo;
import turboprop.v1.Data;

/** All that is stored of an execution when it is created. It waits unless it is placed already. */
public record NewExecution(
    LaunchedExecution launched,
    ExecutionSpec spec,
    NotificationList notifications,
    Data userInputs,
    Map<String, String> tags,
    Optional<Long> parentId,
    Optional<Long> sourceId,
    Optional<Long> recursionHead,
    Optional<ReplyTo> replyTo) {}
