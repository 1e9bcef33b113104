/**
 * Protobuf's JSON mapping, as Flyte's gateway writes it. Protobuf's own {@code JsonFormat} cannot
 * serve: it stops at 100 levels, holds a tree of the whole text, leaves out unset messages and
 * throws on a NaN in a Struct. Pure: bytes in, bytes out.
 */
package turboprop.admin.edge.json;
