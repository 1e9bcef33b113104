/**
 * The rules of the workflow language, as pure functions. This package and those below it use the
 * JDK, protobuf and msgpack only: no clock, randomness or I/O. Functions recurse on the nesting of
 * a message, which {@link turboprop.workflow.Protos} bounds, and never on the length of a graph.
 */
package turboprop.workflow;
