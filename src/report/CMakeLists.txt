netpgo_layer(PACKAGES zlib)

file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/formats/report/*)
foreach(part ${parts})
  netpgo_embed(${part})
endforeach()
