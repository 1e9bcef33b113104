/**
 * The admin service. This package holds only the start-up check of the settings, which needs every
 * area. {@code edge} is the top area and {@code base} the bottom one.
 */
package turboprop.admin;
