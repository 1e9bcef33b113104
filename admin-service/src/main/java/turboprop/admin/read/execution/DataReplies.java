package turboprop.admin.read.execution;

import flyteidl.admin.UrlBlob;
import flyteidl.core.LiteralMap;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.function.Consumer;
import turboprop.admin.base.api.Caller;
import turboprop.admin.read.data.Downloads;
import turboprop.admin.read.execution.HistoryReader.InputsAndOutputs;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.Data;

/** Puts inputs and outputs into a reply: in full while they fit, and otherwise as a signed URL. */
@Singleton
@SuppressWarnings("deprecation") // UrlBlob is the only way that flytekit takes large data.
class DataReplies {
  /** flytekit accepts 20 MiB. The rest is for small inline values and the reply's other fields. */
  static final long REPLY_BYTES = 19L << 20;

  /** The two fields of a reply that can carry one set of values. */
  record Slot(Consumer<LiteralMap> inFull, Consumer<UrlBlob> byUrl) {}

  private final Blobs blobs;
  private final Downloads downloads;

  DataReplies(Blobs blobs, Downloads downloads) {
    this.blobs = blobs;
    this.downloads = downloads;
  }

  /**
   * Fills both slots. If only one set of values fits in full, it is the outputs.
   *
   * @param taken the bytes of anything else large in the reply
   */
  Uni<Void> fill(InputsAndOutputs data, long taken, Slot inputs, Slot outputs, Caller caller) {
    long room = REPLY_BYTES - taken;
    long outputBytes = data.outputs().getBlob().getSize();
    long roomLeft = outputBytes <= room ? room - outputBytes : room;
    return fill(data.outputs(), room, outputs, caller)
        .chain(() -> fill(data.inputs(), roomLeft, inputs, caller));
  }

  private Uni<Void> fill(Data data, long room, Slot slot, Caller caller) {
    if (data.getBlob().getSize() <= room) {
      return blobs.open(data).invoke(slot.inFull()).replaceWithVoid();
    }
    var blob = UrlBlob.newBuilder().setBytes(data.getBlob().getSize());
    return downloads
        .signWithoutQuery(data.getBlob().getUri(), caller)
        .invoke(signed -> slot.byUrl().accept(blob.setUrl(signed.url()).build()))
        .replaceWithVoid();
  }
}
