netpgo_layer(PACKAGES capstone LIBRARIES Zydis)
