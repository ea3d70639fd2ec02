nereid_stage(simulator HOT DEPENDS artefact)

# ThreadSanitizer cannot follow fibres, but it sees what they store through memcpy. So it must also
# see the atomics that order those stores.
if(NEREID_SANITIZE STREQUAL thread)
  target_compile_options(nereid-simulator PRIVATE -fsanitize=thread
    -fno-sanitize-thread-memory-access -fno-sanitize-thread-func-entry-exit)
endif()
