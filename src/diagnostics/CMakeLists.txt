netpgo_layer(PACKAGES libuv libusbmuxd-2.0 nettle LIBRARIES wslay)
