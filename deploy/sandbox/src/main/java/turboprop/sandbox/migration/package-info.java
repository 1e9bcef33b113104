/**
 * Copies a catalog from one backend to another. Uses Flyte's API on both sides and nothing else,
 * never changes the source, and keeps no state of its own: a repeat finds its place by comparing.
 */
package turboprop.sandbox.migration;
