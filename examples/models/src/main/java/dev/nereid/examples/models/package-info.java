/**
 * What the language models share: {@link dev.nereid.examples.models.Hub} fetches a model's folder,
 * {@link dev.nereid.examples.models.Checkpoint} loads its weights, and {@link
 * dev.nereid.examples.models.ModelCommand} is the command line.
 */
package dev.nereid.examples.models;
