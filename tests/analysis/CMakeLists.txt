nereid_gtest(analysis MLIR DEPENDS prepare prover)
