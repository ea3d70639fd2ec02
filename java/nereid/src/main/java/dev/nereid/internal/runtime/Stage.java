package dev.nereid.internal.runtime;

/** A form of a kernel that the compiler can print. */
public enum Stage {
  TTIR(0),
  TTGIR(1),
  LLIR(2),
  ASM(3),
  REPORT(5);

  private final int code;

  Stage(int code) {
    this.code = code;
  }

  /** Returns it as a nereid_stage. */
  public int code() {
    return code;
  }
}
