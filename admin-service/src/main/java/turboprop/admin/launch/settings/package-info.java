/**
 * Chooses an execution's settings from what the request and the stored records say. Each choice is
 * a precedence list, and remembers its source. No Mutiny, CDI, Kafka or SQL, and no clock.
 */
package turboprop.admin.launch.settings;
