package dev.nereid.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/** Copies of one batch's rows, packed into pages that the next batch uses again. */
final class HeldRows {
  private static final int PAGE_BYTES = 1 << 18;

  /** For each row: its page, its start and its size. */
  private static final int NUMBERS = 3;

  private final List<byte[]> pages = new ArrayList<>();
  private final UnsafeRow cursor;
  private int[] places = new int[NUMBERS * 64];
  private int count;
  private int page;
  private int used;

  HeldRows(int columns) {
    cursor = new UnsafeRow(columns);
  }

  int count() {
    return count;
  }

  void clear() {
    count = 0;
    page = 0;
    used = 0;
  }

  void add(UnsafeRow row) {
    int size = row.getSizeInBytes();
    if (page == pages.size() || size > pages.get(page).length - used) {
      turnPage(size);
    }
    if (places.length == NUMBERS * count) {
      places = Arrays.copyOf(places, Math.multiplyExact(places.length, 2));
    }
    row.writeToMemory(pages.get(page), (long) Platform.BYTE_ARRAY_OFFSET + used);
    places[NUMBERS * count] = page;
    places[NUMBERS * count + 1] = used;
    places[NUMBERS * count++ + 2] = size;
    used += size;
  }

  private void turnPage(int size) {
    page += used > 0 ? 1 : 0;
    used = 0;
    if (page == pages.size()) {
      pages.add(new byte[Math.max(size, PAGE_BYTES)]);
    } else if (pages.get(page).length < size) {
      pages.set(page, new byte[size]);
    }
  }

  /** Returns a row, which is valid until the next call. */
  UnsafeRow get(int index) {
    int at = NUMBERS * index;
    cursor.pointTo(
        pages.get(places[at]), (long) Platform.BYTE_ARRAY_OFFSET + places[at + 1], places[at + 2]);
    return cursor;
  }
}
