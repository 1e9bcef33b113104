/**
 * The {@code turboprop} command. This is the one module that sees all three services, and all it
 * does with them is check their settings and start them.
 */
package turboprop.sandbox;
