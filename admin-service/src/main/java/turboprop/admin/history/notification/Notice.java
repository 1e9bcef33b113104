package turboprop.admin.history.notification;

import java.util.UUID;

/**
 * One finished message for one receiver.
 *
 * @param execution its project, domain and name
 * @param address empty for a webhook, as is the subject
 */
record Notice(
    UUID id,
    String receiver,
    String execution,
    String address,
    String subject,
    String body,
    boolean html) {}
