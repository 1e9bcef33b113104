/**
 * Reads the YAML configuration files into typed values, and derives Quarkus's settings from them.
 * Touches files, system properties and the environment, at start-up only.
 */
package turboprop.runtime.config;
