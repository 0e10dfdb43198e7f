netpgo_layer(PACKAGES libcjson libuv minizip zlib LIBRARIES unistring)
