package turboprop.workflow;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.WireFormat;
import java.io.IOException;

/** Counts the objects that parsing a message would make, and makes none. */
final class MessageParts {
  /** An unknown field is kept in several objects. */
  private static final int PER_UNKNOWN_FIELD = 4;

  private MessageParts() {}

  static long count(Descriptor type, CodedInputStream input) throws IOException {
    return count(type, input, Protos.MAX_DEPTH);
  }

  private static long count(Descriptor type, CodedInputStream input, int depth) throws IOException {
    long parts = 0;
    for (int tag = input.readTag(); tag != 0; tag = input.readTag()) {
      FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
      boolean hasLength = WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
      boolean isMessage = field != null && field.getType() == FieldDescriptor.Type.MESSAGE;
      if (field != null && isMessage && hasLength && depth > 0) {
        int outer = input.pushLimit(input.readRawVarint32());
        parts += 1 + count(field.getMessageType(), input, depth - 1);
        input.popLimit(outer);
        continue;
      }
      int before = input.getTotalBytesRead();
      input.skipField(tag);
      if (WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_START_GROUP) {
        parts += (long) PER_UNKNOWN_FIELD * (input.getTotalBytesRead() - before);
      } else if (field == null || isMessage) {
        parts += PER_UNKNOWN_FIELD;
      } else if (field.isRepeated()) {
        parts++;
      }
    }
    return parts;
  }
}
