netpgo_layer(PACKAGES sqlite3)

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/formats/store/*.sql)
foreach(script ${scripts})
  netpgo_embed(${script})
endforeach()
