/** What operators do to an installation and see of it. No other area depends on it. */
package turboprop.admin.operate;
