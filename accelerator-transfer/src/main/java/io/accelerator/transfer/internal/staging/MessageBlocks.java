package io.accelerator.transfer.internal.staging;

import io.accelerator.Blocks;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import org.jspecify.annotations.Nullable;

/** A message that is a list of ranges. */
public record MessageBlocks(Blocks blocks) implements MessageLayout {
  public static MessageLayout of(Blocks blocks) {
    return blocks.count() == 1
        ? MessageRows.all(blocks.buffer().slice(blocks.offset(0), blocks.size()))
        : new MessageBlocks(blocks);
  }

  @Override
  public MemoryBuffer buffer() {
    return blocks.buffer();
  }

  @Override
  public long size() {
    return blocks.size();
  }

  @Override
  public boolean isScattered() {
    return true;
  }

  @Override
  public String shape() {
    return "scattered blocks";
  }

  @Override
  public MessageLayout retain() {
    return new MessageBlocks(blocks.withBuffer(buffer().retain()));
  }

  @Override
  public void requireWritable() {
    MessageLayout.super.requireWritable();
    if (!blocks.isDisjoint()) {
      throw new IllegalArgumentException(
          "Cannot receive into %s: some of the ranges overlap. Give each byte one place."
              .formatted(blocks));
    }
  }

  @Override
  public void copy(
      Direction direction, long offset, MemoryBuffer packed, @Nullable DeviceStream stream) {
    Blocks part = blocks.slice(offset, packed.size());
    if (stream == null) {
      copyOnHost(direction, part, packed);
    } else if (direction == Direction.PACK) {
      stream.copyBlocks(part, Blocks.of(packed));
    } else {
      stream.copyBlocks(Blocks.of(packed), part);
    }
  }

  private static void copyOnHost(Direction direction, Blocks part, MemoryBuffer packed) {
    long at = 0;
    for (int i = 0; i < part.count(); i++) {
      MemoryBuffer range = part.buffer().slice(part.offset(i), part.length(i));
      MemoryBuffer place = packed.slice(at, range.size());
      if (direction == Direction.PACK) {
        range.copyTo(place);
      } else {
        range.copyFrom(place);
      }
      at += range.size();
    }
  }
}
