package io.accelerator.transfer.internal.ring;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class RingFileTest {
  @Test
  void aQuarterOfTheFileSystemIsLeftToOthers() throws IOException {
    RingFile.requireRoom(directoryWith(1000, 350), 100);
    RingFile.requireRoom(directoryWith(0, 0), 100);
    assertThatThrownBy(() -> RingFile.requireRoom(directoryWith(1000, 349), 100))
        .hasMessageContaining("too full");
    assertThatThrownBy(() -> RingFile.requireRoom(directoryWith(99, 99), 100))
        .hasMessageContaining("too full");
  }

  private static File directoryWith(long total, long usable) {
    return new File(".") {
      @Override
      public long getTotalSpace() {
        return total;
      }

      @Override
      public long getUsableSpace() {
        return usable;
      }
    };
  }
}
