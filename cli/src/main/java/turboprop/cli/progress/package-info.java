/** Builds an execution's state from its transitions, and shows it as a tree or as lines. */
package turboprop.cli.progress;
