/**
 * Tells people and programs that an execution has ended. {@code NoticeComposer} and {@code
 * MailTemplate} are pure. The rest touches the {@code notifications} table, and the receivers that
 * the operator has configured.
 */
package turboprop.admin.history.notification;
