/** Reads and writes files safely, for this module and for {@code dev.nereid.safetensors}. */
package dev.nereid.internal.files;
