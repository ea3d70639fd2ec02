nereid_stage(dialect MLIR)

file(GLOB definitions CONFIGURE_DEPENDS *.td)
function(generate output input)
  add_custom_command(OUTPUT ${output} DEPENDS ${definitions}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} --write-if-changed -o ${output}
      -I ${LLVM_INCLUDE_DIRS} -I ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${input})
  target_sources(nereid-dialect PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${output})
endfunction()

foreach(name Tt Mem Foreign Extension)
  generate(${name}Ops.h.inc ${name}Ops.td -gen-op-decls)
  generate(${name}Ops.cpp.inc ${name}Ops.td -gen-op-defs)
endforeach()
generate(TtDialect.h.inc TtTypes.td -gen-dialect-decls)
generate(TtDialect.cpp.inc TtTypes.td -gen-dialect-defs)
generate(TtEnums.h.inc TtTypes.td -gen-enum-decls)
generate(TtEnums.cpp.inc TtTypes.td -gen-enum-defs)
generate(TtTypes.h.inc TtTypes.td -gen-typedef-decls -typedefs-dialect=tt)
generate(TtTypes.cpp.inc TtTypes.td -gen-typedef-defs -typedefs-dialect=tt)
generate(MemDialect.h.inc MemOps.td -gen-dialect-decls -dialect=mem)
generate(MemDialect.cpp.inc MemOps.td -gen-dialect-defs -dialect=mem)
generate(MemInterfaces.h.inc MemOps.td -gen-op-interface-decls)
generate(MemInterfaces.cpp.inc MemOps.td -gen-op-interface-defs)
