nereid_stage(targets MLIR DEPENDS dialect element layout)
