package dev.nereid.kernels;

import dev.nereid.NereidException;

/**
 * How a 2-D convolution moves its filters over an image. The numbers mean what they do in PyTorch.
 *
 * @param rowStride the step from one row of the result to the next, in rows of the image
 * @param columnStride the same for columns
 * @param rowPadding the rows of zeros above the image, and below it
 * @param columnPadding the columns of zeros on each side
 * @param rowDilation the distance between a filter's rows, in rows of the image
 * @param columnDilation the same for columns
 */
public record Convolution(
    int rowStride,
    int columnStride,
    int rowPadding,
    int columnPadding,
    int rowDilation,
    int columnDilation) {
  /** Refuses a stride or a dilation under 1, and negative padding. */
  public Convolution {
    if (Math.min(Math.min(rowStride, columnStride), Math.min(rowDilation, columnDilation)) < 1
        || Math.min(rowPadding, columnPadding) < 0) {
      throw new NereidException(
          ("a convolution's strides and dilations must be positive and its padding not negative,"
                  + " but they are %d x %d, %d x %d and %d x %d")
              .formatted(
                  rowStride, columnStride, rowDilation, columnDilation, rowPadding, columnPadding));
    }
  }

  /** {@return a convolution that treats rows and columns alike, with no dilation} */
  public static Convolution of(int stride, int padding) {
    return new Convolution(stride, stride, padding, padding, 1, 1);
  }
}
