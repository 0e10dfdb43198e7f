netpgo_layer(LIBRARIES Zydis)
