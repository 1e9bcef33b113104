/** Checks admin's configuration as a whole at start-up. */
package turboprop.admin.operate.startup;
