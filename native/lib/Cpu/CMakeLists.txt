nereid_stage(cpu MLIR DEPENDS analysis artefact dialect element)
