nereid_stage(prover HOT DEPENDS artefact)
nereid_sanitize(nereid-prover)
