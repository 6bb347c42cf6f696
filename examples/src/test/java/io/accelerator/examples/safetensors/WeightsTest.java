package io.accelerator.examples.safetensors;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.examples.GpuFreeProvider;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class WeightsTest {
  /** Written by safetensors 0.8.0, with the script beside it. */
  private static final Path TINY = Path.of("src/test/safetensors/tiny.safetensors");

  private static final String INVALID = "Not a valid safetensors file: ";

  private final Accelerator accelerator = GpuFreeProvider.SIM.open();
  private final Device device = accelerator.defaultDevice();
  @TempDir private Path folder;

  @AfterEach
  void nothingLeaked() {
    accelerator.close();
  }

  @ParameterizedTest
  @EnumSource
  void itLoadsWhatThePythonPackageWrote(GpuFreeProvider provider) throws Exception {
    assertThat(provider.run(LoadWeights::main, TINY.toString()))
        .containsExactly(
            "39 of 39 bytes",
            "\"steps\" I64 []: 8 bytes",
            "\"empty\" F32 [0, 4]: 0 bytes",
            "\"layer.weight\" F32 [2, 3]: 24 bytes",
            "\"layer.bias\" F16 [2]: 4 bytes",
            "\"größe\" U8 [3]: 3 bytes");
  }

  @Test
  void eachNameHasItsBytesWhereverThePiecesEnd() throws IOException {
    List<Long> progress = new ArrayList<>();
    float[] weight = new float[6];
    short[] bias = new short[2];
    byte[] last = new byte[3];
    try (Weights weights = Weights.load(device, TINY, 17, (bytes, total) -> progress.add(bytes))) {
      weights.tensors().get("layer.weight").data().copyTo(weight);
      weights.tensors().get("layer.bias").data().copyTo(bias);
      weights.tensors().get("größe").data().copyTo(last);
    }
    assertThat(progress).containsExactly(17L, 34L, 39L);
    assertThat(weight).containsExactly(0, 1, 2, 3, 4, 5);
    assertThat(bias).containsExactly(0x3C00, (short) 0xC000); // 1 and -2
    assertThat(last).containsExactly(1, 2, 3);
  }

  @Test
  void aCancelledLoadFreesItsMemory() {
    Weights.Progress cancel =
        (bytes, total) -> {
          throw new CancellationException();
        };
    assertThatThrownBy(() -> Weights.load(device, TINY, 17, cancel))
        .isInstanceOf(CancellationException.class);
    assertThat(device.statistics().buffers()).isZero();
  }

  @Test
  void aFileMayHaveNoTensors() throws IOException {
    try (Weights weights = load(file("{}", 0))) {
      assertThat(weights.tensors()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                                                       | is not JSON
          {'a':                                                    | is not JSON
          {} {}                                                    | is not JSON
          []                                                       | needs BEGIN_OBJECT
          {'a':1}                                                  | has NUMBER at "$.a"
          {'a\\n':{}}                                              | "a\\n" needs a dtype
          {'a':{'dtype':'U8','dtype':'U8'}}                        | has "dtype" twice
          {'a':{'dtype':'U8','shape':[4],'data_offsets':[0]}}      | two data_offsets
          {'a':{'dtype':'U9','shape':[4],'data_offsets':[0,4]}}    | unknown dtype "U9"
          {'a':{'dtype':'U8','shape':[-4],'data_offsets':[4,0]}}   | is not a size: "-4"
          {'a':{'dtype':'U8','shape':[4.5],'data_offsets':[0,4]}}  | is not a size
          {'a':{'dtype':'U8','shape':['4'],'data_offsets':[0,4]}}  | needs NUMBER
          {'a':{'dtype':'U8','shape':[18446744073709551620]}}      | is not a size
          {'a':{'dtype':'U8','shape':[4],'data_offsets':[4,0]}}    | does not match
          {'a':{'dtype':'F32','shape':[4],'data_offsets':[0,4]}}   | does not match
          {'a':{'dtype':'F4','shape':[9],'data_offsets':[0,4]}}    | does not match
          {'a':{'dtype':'U8','shape':[4294967296,4294967296],'data_offsets':[0,0]}} | does not match
          {'a':{'dtype':'U8','shape':[3],'data_offsets':[1,4]}}    | begins at 1
          {'a':{'dtype':'U8','shape':[3],'data_offsets':[0,3]}}    | take 3 bytes
          {'a':{'dtype':'U8','shape':[9999999999],'data_offsets':[0,9999999999]}} | has 4 bytes
          {'a':FOUR,'b':FOUR}                                      | begins at 0
          {'a':FOUR,'a':FOUR}                                      | has "a" twice
          """)
  void aBadHeaderIsRefusedWithItsReason(String header, String reason) {
    String four = "{'dtype':'U8','shape':[4],'data_offsets':[0,4]}";
    assertRefused(file(header.replace("FOUR", four), 4), reason);
  }

  @Test
  void aHeaderCannotNestOrListWithoutBound() {
    assertRefused(file("{'__metadata__':" + "[".repeat(100_000), 0), "is not JSON");
    assertRefused(file("{'a':{'shape':[" + "1,".repeat(64) + "1]}}", 0), "more than 64");
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, Long.MIN_VALUE, Long.MAX_VALUE, 100_000_001, 1L << 32})
  void aHugeHeaderIsRefusedUnread(long length) {
    assertRefused(ByteBuffer.allocate(8).order(LITTLE_ENDIAN).putLong(length).array(), "the limit");
  }

  @Test
  void aFileThatIsCutAnywhereIsRefused() throws IOException {
    byte[] whole = Files.readAllBytes(TINY);
    for (int length = 0; length < whole.length; length++) {
      assertRefused(Arrays.copyOf(whole, length), "has ");
    }
  }

  @Test
  void aChangedByteIsEitherRefusedOrHarmless() throws IOException {
    Random random = new Random(1);
    byte[] whole = Files.readAllBytes(TINY);
    for (int round = 0; round < 300; round++) {
      byte[] changed = whole.clone();
      changed[random.nextInt(changed.length)] = (byte) random.nextInt(256);
      try (Weights weights = load(changed)) {
        assertThat(weights.tensors().values().stream().mapToLong(t -> t.data().size()).sum())
            .isEqualTo(39);
      } catch (IOException e) {
        assertThat(e).hasMessageStartingWith(INVALID);
      }
    }
  }

  private void assertRefused(byte[] file, String reason) {
    assertThatIOException()
        .isThrownBy(() -> load(file))
        .withMessageStartingWith(INVALID)
        .withMessageContaining(reason);
  }

  private Weights load(byte[] file) throws IOException {
    Path path = Files.write(folder.resolve("model"), file);
    return Weights.load(device, path, Weights.PIECE, (bytes, total) -> {});
  }

  private static byte[] file(String header, int dataSize) {
    byte[] json = header.replace('\'', '"').getBytes(UTF_8);
    ByteBuffer file = ByteBuffer.allocate(8 + json.length + dataSize).order(LITTLE_ENDIAN);
    return file.putLong(json.length).put(json).array();
  }
}
