package io.accelerator.examples.safetensors;

import static io.accelerator.examples.safetensors.TensorInfo.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.MalformedJsonException;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The checked header of a safetensors file. The file has the header's length in 8 little-endian
 * bytes, the header in JSON, and then the data, which the tensors cover with no gap or overlap.
 *
 * @param tensors in the order of their data
 */
record Header(List<TensorInfo> tensors, long dataStart, long dataSize) {
  /** The format's own limit. */
  private static final long MAX_BYTES = 100_000_000;

  private static final int MAX_DIMENSIONS = 64;

  /** Reads a header, and trusts none of it. */
  static Header read(FileChannel file) throws IOException {
    long length = readBytes(file, 0, Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).getLong(0);
    if (length < 0 || length > MAX_BYTES) {
      throw invalid(
          "its header claims %s bytes, and the limit is %s",
          Long.toUnsignedString(length), MAX_BYTES);
    }
    List<TensorInfo> tensors = parse(readBytes(file, Long.BYTES, (int) length).array());
    tensors.sort(Comparator.comparingLong(TensorInfo::begin).thenComparingLong(TensorInfo::end));
    long dataStart = Long.BYTES + length;
    Header header = new Header(List.copyOf(tensors), dataStart, file.size() - dataStart);
    header.requireDataIsCovered();
    return header;
  }

  private static ByteBuffer readBytes(FileChannel file, long position, int count)
      throws IOException {
    if (position + count > file.size()) {
      throw invalid(
          "its header needs %s bytes, and the file has %s", position + count, file.size());
    }
    ByteBuffer bytes = ByteBuffer.allocate(count);
    while (bytes.hasRemaining()) {
      if (file.read(bytes, position + bytes.position()) < 0) {
        throw new EOFException("The file shrank while its header was read.");
      }
    }
    return bytes;
  }

  private static List<TensorInfo> parse(byte[] text) throws IOException {
    List<TensorInfo> tensors = new ArrayList<>();
    Set<String> names = new HashSet<>();
    try (JsonReader json =
        new JsonReader(new InputStreamReader(new ByteArrayInputStream(text), UTF_8.newDecoder()))) {
      json.setStrictness(Strictness.STRICT);
      expect(json, JsonToken.BEGIN_OBJECT).beginObject();
      while (json.hasNext()) {
        String name = json.nextName();
        if (!names.add(name)) {
          throw invalid("its header has %s twice", quote(name));
        }
        if (name.equals("__metadata__")) {
          json.skipValue();
        } else {
          tensors.add(parseTensor(json, name));
        }
      }
      json.endObject();
      expect(json, JsonToken.END_DOCUMENT);
    } catch (MalformedJsonException | EOFException | CharacterCodingException e) {
      throw new IOException(invalid("its header is not JSON in UTF-8").getMessage(), e);
    }
    return tensors;
  }

  private static TensorInfo parseTensor(JsonReader json, String name) throws IOException {
    String dtype = null;
    List<Long> shape = null;
    List<Long> offsets = null;
    Set<String> keys = new HashSet<>();
    expect(json, JsonToken.BEGIN_OBJECT).beginObject();
    while (json.hasNext()) {
      String key = json.nextName();
      if (!keys.add(key)) {
        throw invalid("%s has %s twice", quote(name), quote(key));
      }
      switch (key) {
        case "dtype" -> dtype = expect(json, JsonToken.STRING).nextString();
        case "shape" -> shape = parseCounts(json);
        case "data_offsets" -> offsets = parseCounts(json);
        default -> json.skipValue();
      }
    }
    json.endObject();
    if (dtype == null || shape == null || offsets == null || offsets.size() != 2) {
      throw invalid("%s needs a dtype, a shape and two data_offsets", quote(name));
    }
    TensorInfo tensor = new TensorInfo(name, dtype, shape, offsets.get(0), offsets.get(1));
    if (tensor.elementBits() == 0) {
      throw invalid("%s has the unknown dtype %s", quote(name), quote(dtype));
    }
    if (tensor.bits() % Byte.SIZE != 0 || tensor.bits() / Byte.SIZE != tensor.size()) {
      throw invalid("the size of %s does not match its data_offsets %s", tensor, offsets);
    }
    return tensor;
  }

  private static List<Long> parseCounts(JsonReader json) throws IOException {
    List<Long> counts = new ArrayList<>();
    expect(json, JsonToken.BEGIN_ARRAY).beginArray();
    while (json.hasNext()) {
      if (counts.size() == MAX_DIMENSIONS) {
        throw invalid("%s has more than %s numbers", quote(json.getPath()), MAX_DIMENSIONS);
      }
      String number = expect(json, JsonToken.NUMBER).nextString();
      if (!number.matches("\\d{1,18}")) {
        throw invalid("%s is not a size: %s", quote(json.getPreviousPath()), quote(number));
      }
      counts.add(Long.parseLong(number));
    }
    json.endArray();
    return List.copyOf(counts);
  }

  private static JsonReader expect(JsonReader json, JsonToken token) throws IOException {
    if (json.peek() != token) {
      throw invalid(
          "its header has %s at %s, and needs %s", json.peek(), quote(json.getPath()), token);
    }
    return json;
  }

  private void requireDataIsCovered() throws IOException {
    long end = 0;
    for (TensorInfo tensor : tensors) {
      if (tensor.begin() != end) {
        throw invalid(
            "%s begins at %s, and the data before it ends at %s", tensor, tensor.begin(), end);
      }
      end = tensor.end();
    }
    if (end != dataSize) {
      throw invalid("its tensors take %s bytes, and it has %s bytes of data", end, dataSize);
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be one more dependency.
  private static IOException invalid(String why, Object... values) {
    return new IOException(
        "Not a valid safetensors file: " + why.formatted(values) + ". Fetch or export it again.");
  }
}
