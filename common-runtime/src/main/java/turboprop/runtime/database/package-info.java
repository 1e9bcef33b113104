/**
 * Every connection to PostgreSQL, beneath the callers' SQL: it opens them, closes those that have
 * gone silent, and says which failures are outages. It knows no table.
 */
package turboprop.runtime.database;
