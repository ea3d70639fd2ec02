package dev.nereid.internal.algorithms;

import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.ElementType;
import java.util.ArrayList;
import java.util.List;

/**
 * The small scratch buffers that one queue's algorithms have finished with. The device reuses
 * memory only once its launches have ended, but a later launch in the same queue need not wait.
 */
public final class Spares {
  private static final long MOST_BYTES = 16 << 20;
  private static final int MOST_PIECES = 32;

  /** The oldest comes first. */
  private final List<DeviceMemory> pieces = new ArrayList<>();

  private long bytes;

  /** Returns the smallest piece that is long enough, or null. */
  synchronized DeviceMemory take(ElementType element, long length) {
    DeviceMemory best = null;
    for (DeviceMemory piece : pieces) {
      boolean fits = piece.element() == element && piece.length() >= length;
      if (fits && (best == null || piece.length() <= best.length())) {
        best = piece;
      }
    }
    if (best != null) {
      pieces.remove(best);
      bytes -= best.bytes();
    }
    return best;
  }

  synchronized void keep(DeviceMemory piece) {
    if (piece.bytes() > MOST_BYTES) {
      piece.close();
      return;
    }
    pieces.add(piece);
    bytes += piece.bytes();
    while (bytes > MOST_BYTES || pieces.size() > MOST_PIECES) {
      bytes -= pieces.getFirst().bytes();
      pieces.removeFirst().close();
    }
  }

  /** Frees every piece. */
  public synchronized void clear() {
    pieces.forEach(DeviceMemory::close);
    pieces.clear();
    bytes = 0;
  }
}
