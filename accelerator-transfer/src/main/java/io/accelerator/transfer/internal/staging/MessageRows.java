package io.accelerator.transfer.internal.staging;

import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import org.jspecify.annotations.Nullable;

/** A message that is rows at a fixed distance, or a whole buffer as one row. */
public record MessageRows(MemoryBuffer buffer, long pitch, long rowBytes, long count)
    implements MessageLayout {
  public static MessageRows all(MemoryBuffer buffer) {
    return new MessageRows(buffer, buffer.size(), buffer.size(), 1);
  }

  public static MessageRows of(MemoryBuffer buffer, long pitch, long rowBytes, long count) {
    if (rowBytes < 0 || count < 0 || pitch < rowBytes) {
      throw new IllegalArgumentException(
          "Cannot take %s rows of %s bytes with a pitch of %s. Pass no negative count, and a pitch of at least a row."
              .formatted(count, rowBytes, pitch));
    }
    boolean empty = count == 0 || rowBytes == 0;
    if (!empty && (rowBytes > buffer.size() || count - 1 > (buffer.size() - rowBytes) / pitch)) {
      throw new IndexOutOfBoundsException(
          "Cannot take %s rows of %s bytes with a pitch of %s from %s: the last ends outside it."
              .formatted(count, rowBytes, pitch, buffer));
    }
    return empty || count == 1 || pitch == rowBytes
        ? all(buffer.slice(0, count * rowBytes))
        : new MessageRows(buffer, pitch, rowBytes, count);
  }

  @Override
  public long size() {
    return rowBytes * count;
  }

  @Override
  public boolean isScattered() {
    return count > 1;
  }

  @Override
  public String shape() {
    return "strided";
  }

  @Override
  public MessageRows retain() {
    return new MessageRows(buffer.retain(), pitch, rowBytes, count);
  }

  @Override
  public void copy(
      Direction direction, long offset, MemoryBuffer packed, @Nullable DeviceStream stream) {
    boolean packing = direction == Direction.PACK;
    if (!isScattered()) {
      MemoryBuffer range = packed.size() == rowBytes ? buffer : buffer.slice(offset, packed.size());
      copyRange(packing ? range : packed, packing ? packed : range, stream);
      return;
    }
    for (long done = 0; done < packed.size(); ) {
      long row = (offset + done) / rowBytes;
      long column = (offset + done) % rowBytes;
      long left = packed.size() - done;
      long rows = column == 0 && stream != null ? Math.max(1, left / rowBytes) : 1;
      long width = Math.min(rowBytes - column, left);
      MemoryBuffer strided = buffer.slice(row * pitch + column, (rows - 1) * pitch + width);
      MemoryBuffer part = packed.slice(done, rows * width);
      MemoryBuffer src = packing ? strided : part;
      MemoryBuffer dst = packing ? part : strided;
      if (stream == null) {
        src.copyTo(dst);
      } else {
        stream.copyRows(src, packing ? pitch : width, dst, packing ? width : pitch, width, rows);
      }
      done += part.size();
    }
  }

  private static void copyRange(MemoryBuffer src, MemoryBuffer dst, @Nullable DeviceStream stream) {
    if (stream == null) {
      src.copyTo(dst);
    } else {
      stream.copy(src, dst);
    }
  }
}
