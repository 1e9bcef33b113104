/**
 * The one reader of configuration files, for Flyte's sections and for Turboprop's own. It also
 * derives Quarkus's settings from them. It reads files, system properties and the environment, only
 * at start-up. Each area has a settings record whose {@code read} method takes its keys from a
 * {@link turboprop.runtime.config.Section}.
 *
 * <p>Turboprop's own keys do not use {@code @ConfigMapping}. A mapping of {@code turboprop.kafka},
 * built with SmallRye Config 3.16 outside Quarkus as {@code turboprop check-config} needs, shows
 * that it cannot keep the documented behaviour:
 *
 * <ul>
 *   <li>It reports a wrong value only as a sentence ({@code SRCFG00039}) that does not name the
 *       file, and gives no access to the key. Our messages are {@code file: key: cause}, and {@link
 *       turboprop.runtime.config.ConfigReview} needs the key.
 *   <li>It merges lists by index, so {@code [c]} in a later file turns {@code [a, b]} into {@code
 *       [c, b]}. Here the later list replaces the earlier one.
 *   <li>It takes {@code bootstrapservers} for an unknown key, and with camel-case keys it ignores
 *       {@code TURBOPROP_KAFKA_BOOTSTRAP_SERVERS}. Here both set {@code bootstrapServers}.
 *   <li>It refuses an empty string for a {@code String} key, even for one with a default.
 * </ul>
 */
package turboprop.runtime.config;
