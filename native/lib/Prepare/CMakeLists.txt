nereid_stage(prepare MLIR DEPENDS analysis artefact dialect element)
