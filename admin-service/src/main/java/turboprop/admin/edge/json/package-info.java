/**
 * Protobuf's JSON mapping, as Flyte's gateway writes it. Pure: bytes in, bytes out.
 *
 * <p>Protobuf's own {@code JsonFormat} cannot replace it. Its parser stops at 100 nested messages,
 * with no public way to raise that, and builds a tree of the whole text, so the number of parts
 * cannot be bounded. Its printer cannot write an unset message as null, and throws on a NaN in a
 * Struct.
 */
package turboprop.admin.edge.json;
