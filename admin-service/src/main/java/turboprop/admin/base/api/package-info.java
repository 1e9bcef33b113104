/** What answering any call needs: the caller and their roles, parsing limits, error statuses. */
package turboprop.admin.base.api;
