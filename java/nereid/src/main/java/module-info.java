/**
 * GPU kernels in plain Java. Start with {@link dev.nereid.Triton}, the kernel language, and {@link
 * dev.nereid.Device}, which runs it.
 *
 * <p>Run with {@code --enable-native-access=dev.nereid}. A module opens the packages of its kernels
 * to this one.
 */
@SuppressWarnings("module") // The other module is built after this one.
module dev.nereid {
  requires java.management;
  requires jdk.jfr;

  exports dev.nereid;
  exports dev.nereid.type;
  exports dev.nereid.internal.files to
      dev.nereid.safetensors;
}
