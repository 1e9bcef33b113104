/**
 * Makes up for lost records: tells each cluster regularly what admin knows of its unfinished
 * executions, and sends again what admin itself may have lost. Only reads the database.
 */
package turboprop.admin.history.reconcile;
