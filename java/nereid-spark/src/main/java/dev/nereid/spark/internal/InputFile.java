package dev.nereid.spark.internal;

import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * The part of a file that a scan is reading. Spark keeps it beside the thread for functions such as
 * {@code input_file_name}, so a step that reads ahead must put it back as it passes each row on.
 */
public record InputFile(UTF8String path, long start, long length) {
  /** Returns the part that the latest row came from. */
  public static InputFile current() {
    return new InputFile(
        InputFileBlockHolder.getInputFilePath(),
        InputFileBlockHolder.getStartOffset(),
        InputFileBlockHolder.getLength());
  }

  /** Is quick enough for every row, as Spark makes a new string for each part. */
  public boolean isCurrent() {
    return InputFileBlockHolder.getInputFilePath() == path;
  }

  /** Makes this the part that later steps see. */
  public void restore() {
    if (start >= 0) {
      InputFileBlockHolder.set(path.toString(), start, length);
    } else if (InputFileBlockHolder.getStartOffset() >= 0) {
      InputFileBlockHolder.unset();
    }
  }
}
