/** Ready-made kernels. Start with {@link dev.nereid.kernels.Kernels}. */
module dev.nereid.kernels {
  requires transitive dev.nereid;

  exports dev.nereid.kernels;

  opens dev.nereid.kernels to
      dev.nereid;
  opens dev.nereid.kernels.internal to
      dev.nereid;
}
