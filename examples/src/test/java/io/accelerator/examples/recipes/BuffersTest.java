package io.accelerator.examples.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.accelerator.Accelerator;
import io.accelerator.HostBuffer;
import io.accelerator.examples.GpuFreeProvider;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BuffersTest {
  @ParameterizedTest
  @EnumSource
  void arrowsNumbersReachTheDevice(GpuFreeProvider provider) throws Exception {
    assertThat(provider.run(ArrowBuffers::main)).containsExactly("[10, 20, 30]");
  }

  @ParameterizedTest
  @EnumSource
  void nettysTextReachesTheDevice(GpuFreeProvider provider) throws Exception {
    assertThat(provider.run(NettyBuffers::main)).containsExactly("from the network");
  }

  @ParameterizedTest
  @EnumSource
  @EnabledForJreRange(min = JRE.JAVA_22, disabledReason = "MemorySegment is final from JDK 22.")
  void aSegmentReachesTheDevice(GpuFreeProvider provider, @TempDir Path classes) throws Exception {
    String[] options = {
      "-Xlint:all,-path", // JavaCPP's manifests name jars that Maven keeps elsewhere.
      "-Werror",
      "-proc:none",
      "-d",
      classes.toString(),
      "src/main/java22/MemorySegmentBuffers.java"
    };
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, options)).isZero();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()})) {
      var main = loader.loadClass("MemorySegmentBuffers").getMethod("main", String[].class);
      assertThat(provider.run(arguments -> main.invoke(null, (Object) arguments)))
          .containsExactly("[1.0, 2.0, 3.0]");
    }
  }

  @Test
  void aBorrowedArrowBufferOutlivesItsOwnersReference() {
    try (Accelerator accelerator = GpuFreeProvider.SIM.open();
        BufferAllocator allocator = new RootAllocator()) {
      ArrowBuf buffer = allocator.buffer(64);
      buffer.writeBytes(new byte[] {1, 2, 3});
      buffer.readByte();
      try (HostBuffer host = ArrowBuffers.borrow(accelerator, buffer)) {
        buffer.close();
        assertThat(allocator.getAllocatedMemory()).isEqualTo(64);
        assertThat(bytesOf(host)).containsExactly(2, 3);
      }
      assertThat(allocator.getAllocatedMemory()).isZero();
    }
  }

  @Test
  void aRefusedArrowBufferKeepsItsCount() {
    Accelerator closed = GpuFreeProvider.SIM.open();
    closed.close();
    try (BufferAllocator allocator = new RootAllocator();
        ArrowBuf buffer = allocator.buffer(64)) {
      assertThatIllegalStateException().isThrownBy(() -> ArrowBuffers.borrow(closed, buffer));
      assertThat(buffer.refCnt()).isOne();
    }
  }

  @Test
  void aBorrowedNettyBufferOutlivesItsOwnersReference() {
    ByteBuf buffer = Unpooled.directBuffer().writeBytes(new byte[] {1, 2, 3}).skipBytes(1);
    try (Accelerator accelerator = GpuFreeProvider.SIM.open();
        HostBuffer host = NettyBuffers.borrow(accelerator, buffer)) {
      assertThat(buffer.release()).isFalse();
      assertThat(bytesOf(host)).containsExactly(2, 3);
    }
    assertThat(buffer.refCnt()).isZero();
  }

  @Test
  void aHeapOrCompositeNettyBufferIsRefusedAndKeepsItsCount() {
    ByteBuf heap = Unpooled.buffer().writeByte(1);
    ByteBuf composite =
        Unpooled.wrappedBuffer(
            Unpooled.directBuffer().writeByte(1), Unpooled.directBuffer().writeByte(2));
    try (Accelerator accelerator = GpuFreeProvider.SIM.open()) {
      for (ByteBuf buffer : List.of(heap, composite)) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> NettyBuffers.borrow(accelerator, buffer));
        assertThat(buffer.release()).isTrue();
      }
    }
  }

  private static byte[] bytesOf(HostBuffer buffer) {
    byte[] bytes = new byte[(int) buffer.size()];
    buffer.copyTo(bytes);
    return bytes;
  }
}
