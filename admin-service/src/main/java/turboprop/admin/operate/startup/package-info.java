/** Checks admin's settings at start-up. */
package turboprop.admin.operate.startup;
