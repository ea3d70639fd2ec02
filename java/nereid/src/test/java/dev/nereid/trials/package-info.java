/**
 * Seeded trials on generated kernels: control flow against the JVM, tile programs against the
 * interpreter, and planted faults. docs/contributors/trials.md says how to run one seed.
 */
package dev.nereid.trials;
