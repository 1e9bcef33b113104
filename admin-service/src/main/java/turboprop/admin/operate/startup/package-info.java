/** Checks admin's configuration as a whole. It may use every area, and none uses it. */
package turboprop.admin.operate.startup;
