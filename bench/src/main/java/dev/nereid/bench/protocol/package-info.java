/**
 * What the benchmark and its workers say to each other, one line of JSON at a time. A worker first
 * replies with a description of itself. It then answers each {@link
 * dev.nereid.bench.protocol.Request} with a {@link dev.nereid.bench.protocol.Reply}, and each array
 * of requests, which it only compiles, with one reply.
 *
 * <p>Before it times anything, a worker prints {@link dev.nereid.bench.protocol.Turn#TAKE} and
 * waits for a line. Afterwards it prints {@link dev.nereid.bench.protocol.Turn#GIVE_BACK}.
 */
package dev.nereid.bench.protocol;
