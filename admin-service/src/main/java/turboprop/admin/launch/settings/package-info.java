/**
 * Chooses an execution's settings from the request and from what is stored. Each choice is a
 * precedence list, and remembers its source. No Mutiny, CDI, Kafka or SQL, and no clock.
 */
package turboprop.admin.launch.settings;
