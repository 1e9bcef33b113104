/**
 * The entry point of the {@code turboprop} command. This is the one module that sees all three
 * services, and it only checks their settings and starts them.
 *
 * <p>The launcher starts the JVM from a class-data archive ({@code -XX:SharedArchiveFile}), which
 * {@link ArchiveTraining} makes for the client commands and {@code ClassArchive} for the sandbox.
 * Two ready-made ways to get that archive were tried, and neither fits:
 *
 * <ul>
 *   <li>{@code -XX:+AutoCreateSharedArchive} does not exist in Java 17. On Java 25 it saves only
 *       what the first command loaded, makes that command wait for the saving, and does not add the
 *       classes of later commands.
 *   <li>Quarkus's AppCDS runs the jar without arguments during the build, which here only prints
 *       the usage. Another Java release also rejects that archive, and the tarball runs on the
 *       user's Java.
 * </ul>
 */
package turboprop.sandbox;
