package dev.nereid.internal.npy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.nereid.internal.runtime.ElementType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What precedes the elements in a {@code .npy} file of version 1, 2 or 3.
 *
 * @param unsigned whether the elements are unsigned integers of the size of {@code element}
 * @param columnMajor whether the first axis varies fastest
 */
public record NpyHeader(
    ElementType element,
    boolean unsigned,
    List<Long> shape,
    boolean bigEndian,
    boolean columnMajor) {
  private static final String MAGIC = "\u0093NUMPY";
  private static final int MAX_TEXT = 65_535;
  private static final int ALIGNMENT = 64;

  /** Reads a header, and leaves the channel at the elements, which it checks are all there. */
  public static NpyHeader read(FileChannel file) throws IOException {
    String start = new String(next(file, Math.min(file.size(), MAGIC.length() + 2)), ISO_8859_1);
    if (!start.startsWith(MAGIC) || start.length() < MAGIC.length() + 2) {
      throw new IOException(
          start.startsWith("PK") ? "it is a .npz archive; unzip it first" : "it is no .npy file");
    }
    int version = start.charAt(MAGIC.length());
    if (version < 1 || version > 3) {
      throw new IOException("its format has version " + version + ", and only 1 to 3 are known");
    }
    byte[] count = Arrays.copyOf(next(file, version == 1 ? 2 : 4), Long.BYTES);
    long length = ByteBuffer.wrap(count).order(ByteOrder.LITTLE_ENDIAN).getLong();
    if (length > MAX_TEXT) {
      throw new IOException("its header claims " + length + " bytes");
    }
    try {
      NpyHeader header = parse(new String(next(file, length), ISO_8859_1));
      expect(file, header.bytes());
      return header;
    } catch (ArithmeticException | NumberFormatException e) {
      throw new IOException("its shape is malformed or too large", e);
    }
  }

  private static byte[] next(FileChannel file, long count) throws IOException {
    expect(file, count);
    return Channels.newInputStream(file).readNBytes((int) count);
  }

  private static void expect(FileChannel file, long count) throws IOException {
    long missing = count - (file.size() - file.position());
    if (missing > 0) {
      throw new IOException("it is cut short: at least " + missing + " bytes are missing");
    }
  }

  private static NpyHeader parse(String text) throws IOException {
    if (field(text, "descr", "(.)").equals("[")) {
      throw new IOException("it holds records; save each field as an array of its own");
    }
    String type = field(text, "descr", "['\"]([^'\"]*)");
    String stored = type.replaceFirst("^[<>|=]", "");
    String code = stored.replaceFirst("^u", "i");
    ElementType element =
        Arrays.stream(ElementType.values())
            .filter(each -> codeOf(each).equals(code))
            .findFirst()
            .orElseThrow(() -> new IOException("its type " + type + " is no element type"));
    List<Long> shape =
        Arrays.stream(field(text, "shape", "\\(([\\d\\s,L]*)\\)").split("[\\s,L]+"))
            .filter(size -> !size.isEmpty())
            .map(Long::valueOf)
            .toList();
    boolean columnMajor = field(text, "fortran_order", "(True|False)").equals("True");
    return new NpyHeader(
        element,
        stored.startsWith("u"),
        shape,
        type.startsWith(">") && element.bytes() > 1,
        columnMajor && shape.size() > 1);
  }

  private static String field(String text, String key, String value) throws IOException {
    Matcher matcher = Pattern.compile("['\"]" + key + "['\"]\\s*:\\s*" + value).matcher(text);
    if (!matcher.find()) {
      throw new IOException("its header has no valid " + key);
    }
    return matcher.group(1);
  }

  /** The types that NumPy lacks are saved as unsigned integers. */
  private static String codeOf(ElementType element) {
    return switch (element) {
          case BOOLEAN -> "b";
          case BYTE, SHORT, INT, LONG -> "i";
          case FLOAT16, FLOAT, DOUBLE -> "f";
          case FLOAT8_E4M3, FLOAT8_E5M2, BFLOAT16 -> "u";
        }
        + element.bytes();
  }

  /** Returns the size of the elements. */
  public long bytes() {
    return shape.stream().reduce((long) element.bytes(), Math::multiplyExact);
  }

  /** Returns the header in version 1 of the format, with the type that {@code element} has. */
  public byte[] encode() {
    var text = new StringBuilder("{'descr': '");
    text.append(element.bytes() == 1 ? '|' : bigEndian ? '>' : '<').append(codeOf(element));
    text.append("', 'fortran_order': ").append(columnMajor ? "True" : "False");
    text.append(", 'shape': (");
    shape.forEach(size -> text.append(size).append(", "));
    text.append("), }");
    int before = MAGIC.length() + 4;
    text.repeat(' ', Math.floorMod(-(before + text.length() + 1), ALIGNMENT)).append('\n');
    return ByteBuffer.allocate(before + text.length())
        .order(ByteOrder.LITTLE_ENDIAN)
        .put((MAGIC + "\1\0").getBytes(ISO_8859_1))
        .putShort((short) text.length())
        .put(text.toString().getBytes(ISO_8859_1))
        .array();
  }
}
