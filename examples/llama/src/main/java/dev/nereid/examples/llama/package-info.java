/**
 * Models of the Llama family. {@link dev.nereid.examples.llama.Llama} is the network, and {@link
 * dev.nereid.examples.llama.Batch} makes tokens with it.
 */
package dev.nereid.examples.llama;
