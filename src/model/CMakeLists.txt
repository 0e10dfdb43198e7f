netpgo_layer()
