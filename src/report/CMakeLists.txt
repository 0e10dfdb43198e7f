netpgo_layer(PACKAGES zlib)

foreach(part page.html page.css page.js)
  netpgo_embed(formats/report/${part})
endforeach()
