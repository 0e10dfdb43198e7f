netpgo_layer(PACKAGES libpcre2-8)
