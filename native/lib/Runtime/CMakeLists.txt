nereid_stage(runtime HOT DEPENDS prover service)
nereid_sanitize(nereid-runtime)
