/** Reads and writes safetensors, the format in which most models' weights are published. */
package dev.nereid.safetensors;
