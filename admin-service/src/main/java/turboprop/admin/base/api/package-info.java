/**
 * What every area needs in order to answer a call: who the caller is and which roles they hold, the
 * limits on parsing a message, and the status that a failure becomes.
 */
package turboprop.admin.base.api;
