/** Safetensors files as arrays. Start with {@link dev.nereid.safetensors.Safetensors}. */
module dev.nereid.safetensors {
  requires transitive dev.nereid;
  requires com.google.gson;

  exports dev.nereid.safetensors;
}
