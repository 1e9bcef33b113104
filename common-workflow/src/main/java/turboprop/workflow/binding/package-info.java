/**
 * Turns the outputs of finished nodes into the inputs of the next, and chooses the arm of a branch.
 * The caller reads offloaded values, and passes them in.
 */
package turboprop.workflow.binding;
