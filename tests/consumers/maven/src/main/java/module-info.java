module app {
  requires dev.nereid.kernels;
  requires dev.nereid.safetensors;

  opens app to
      dev.nereid;
}
