/** What an operator can see of the clusters and do to them: list, drain, resume and abandon. */
package turboprop.admin.operate.control;
